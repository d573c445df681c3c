"""Structured logs on standard error."""

import logging
import sys
import traceback
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from time import monotonic
from typing import TextIO, cast

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from gmail_ingest.settings.model import LogFormat, Settings

_REPEATS_PER_MINUTE = 10


class _StandardError:
    """A log on a full disk or a closed pipe stops no work."""

    def write(self, text: str) -> None:
        with suppress(OSError):
            sys.stderr.write(text)
            sys.stderr.flush()

    def flush(self) -> None:
        pass


class _RepeatLimit(logging.Filter):
    """Keeps a warning or error that repeats from filling the disk. Its next line says how many were left out."""

    def __init__(self) -> None:
        super().__init__()
        self._minute_began = monotonic()
        self._written: Counter[Hashable] = Counter()
        self._left_out: Counter[Hashable] = Counter()

    def __call__(self, _logger: WrappedLogger, level: str, event: EventDict) -> EventDict:
        if level not in ("debug", "info") and not self._admits(repr(event), event):
            raise structlog.DropEvent
        return event

    def filter(self, record: logging.LogRecord) -> bool:
        """A library's lines differ in their details, so they are told apart by where they are written."""
        return self._admits((record.pathname, record.lineno), vars(record))

    def _admits(self, line: Hashable, fields: EventDict) -> bool:
        if monotonic() - self._minute_began >= 60:
            self._minute_began = monotonic()
            self._written.clear()
        if self._written[line] >= _REPEATS_PER_MINUTE:
            self._left_out[line] += 1
            return False
        self._written[line] += 1
        if left_out := self._left_out.pop(line, 0):
            fields["repeats_left_out"] = left_out
        return True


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
        _exception_without_text,
    ]
    limit = _RepeatLimit()
    structlog.configure(
        processors=[*steps, limit, stamp, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(settings.log_level.upper()),
        logger_factory=lambda *_: structlog.WriteLogger(cast(TextIO, _StandardError())),
    )
    # Libraries stay at warning whatever LOG_LEVEL says: their debug lines hold tokens and mail.
    handler = logging.StreamHandler(_StandardError())
    handler.addFilter(limit)
    steps += [structlog.stdlib.ExtraAdder(["repeats_left_out"]), stamp]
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
