"""Structured logs on standard error."""

import logging
import sys
import traceback

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from gmail_ingest.settings.model import LogFormat, Settings


def configure_logs(settings: Settings) -> None:
    as_json = settings.log_format == LogFormat.JSON if settings.log_format else not sys.stderr.isatty()
    renderer: Processor = (
        structlog.processors.JSONRenderer()
        if as_json
        else structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), sort_keys=False)
    )
    stamp = structlog.processors.TimeStamper(fmt="iso" if as_json else "%H:%M:%S", utc=as_json)
    steps: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        stamp,
        _exception_without_text,
    ]
    structlog.configure(
        processors=[*steps, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(settings.log_level.upper()),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
    )
    # Libraries stay at warning whatever LOG_LEVEL says: their debug lines hold tokens and mail.
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=steps))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def _exception_without_text(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    """An unexpected exception's text may quote mail, so its type and its frames alone are logged."""
    if info := event.pop("exc_info", None):
        error = info if isinstance(info, BaseException) else info[1] if isinstance(info, tuple) else sys.exception()
        if error:
            frames = traceback.extract_tb(error.__traceback__)
            event["exception_type"] = type(error).__name__
            event["frames"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return event
