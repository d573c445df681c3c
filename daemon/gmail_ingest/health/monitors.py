"""Monitors as operators write them: JSON, with every mistake named at once."""

import difflib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    StrictBool,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_core import ErrorDetails

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.base.sources import Source
from gmail_ingest.health.catalog import SIGNALS, Signal
from gmail_ingest.settings.values import one_of, remedy

DEFAULTS = Path(__file__).with_name("default_monitors.json")

_LARGEST_FILE = 1_000_000
_UNITS = {
    spelling: seconds
    for spellings, seconds in (("s sec second", 1), ("m min minute", 60), ("h hr hour", 3600), ("d day", 86400))
    for spelling in spellings.split()
}
_REMEDIES = {
    "missing": "is missing; add it",
    "model_type": "write an object with the keys name, severity, signal, thresholds, message",
    "bool_type": "write true or false, without quotes",
    "tuple_type": 'write a list, such as ["team:press"]',
    "int_from_float": "write a whole number",
} | dict.fromkeys(
    ("float_type", "greater_than_equal", "less_than"), "write a number, 0 or more, without quotes or a unit"
)
_TWICE = ValueError("is given twice; keep one")  # stands in for the value of a repeated key


class Severity(StrEnum):
    """The gravest first."""

    SEV_1 = "SEV-1"
    SEV_2 = "SEV-2"
    SEV_3 = "SEV-3"
    WARNING = "warning"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("write some text in double quotes")
    return value.strip().encode(errors="replace").decode()


def _name(value: object) -> str:
    if len(name := _text(value)) > 100 or not name.isprintable():
        raise ValueError("write one line of at most 100 characters")
    return name


def _signal(value: object) -> str:
    if (name := _text(value).lower()) not in SIGNALS:
        raise ValueError(f"{json.dumps(value)} is not a signal; {_suggestion(name, SIGNALS)}")
    return name


def _duration(seconds: float) -> timedelta:
    if seconds > 366 * 86400:
        raise ValueError("must be a year at most")
    return timedelta(seconds=seconds)


def _window(value: object) -> timedelta:
    if value in (0, "0"):
        return timedelta(0)
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]{1,2})?)\s*([a-z]+?)s?", str(value).strip().lower())
    if not match or match[2] not in _UNITS:
        raise ValueError('write a time with its unit, such as "30s", "15m", "24h" or "7d"')
    return _duration(float(match[1]) * _UNITS[match[2]])


Number = Annotated[float, Field(strict=True, ge=0, lt=1e15)]
_number = TypeAdapter(Number).validate_python


class _JsonObject(BaseModel, frozen=True, extra="forbid"):
    @field_validator("*", mode="before")
    @staticmethod
    def _given_once(value: object) -> object:
        if value is _TWICE:
            raise ValueError(_TWICE)
        return value


class Thresholds(_JsonObject, frozen=True):
    warning: Number | None = None
    critical: Number | None = None


class Monitor(_JsonObject, frozen=True):
    """`signal` stands before the keys that must suit it."""

    name: Annotated[str, BeforeValidator(_name)]
    description: Annotated[str, BeforeValidator(_text)] | None = None  # the fault that it watches for, in plain words
    severity: Annotated[Severity, one_of(Severity)]
    signal: Annotated[str, BeforeValidator(_signal)]
    thresholds: Thresholds
    message: Annotated[str, BeforeValidator(_text)]
    window: Annotated[timedelta, BeforeValidator(_window)] = Field(default="0s", validate_default=True)
    min_messages: Annotated[int, BeforeValidator(_number)] = 1
    source_id: Annotated[Source, one_of(Source)] | None = None  # None for each feed
    notify_no_data: StrictBool = False
    # Written in minutes, with 0 for never.
    renotify_interval: Annotated[timedelta, BeforeValidator(lambda n: _duration(_number(n) * 60))] = timedelta(0)
    tags: tuple[Annotated[str, BeforeValidator(_name)], ...] = ()

    @property
    def kind(self) -> Signal:
        return SIGNALS[self.signal]

    @field_validator("thresholds", "window", "min_messages", "source_id")
    @staticmethod
    def _suits_signal(value: Any, info: ValidationInfo) -> Any:
        if value == Thresholds():
            raise ValueError("give warning, critical or both")
        if "signal" not in info.data:
            return value
        signal = SIGNALS[name := info.data["signal"]]
        match info.field_name:
            case "window" if signal.looks_back and not value:
                raise ValueError(f'{name} is measured over a window; give one, such as "24h"')
            case "min_messages" if not signal.counts_messages:
                raise ValueError(f"does not apply to {name}; remove it")
            case "source_id" if not signal.per_feed:
                raise ValueError(f"{name} is the whole mailbox's; remove it")
            case "thresholds":
                _check_can_fire(value, name, signal)
        return value


def _check_can_fire(thresholds: Thresholds, name: str, signal: Signal) -> None:
    for level, threshold in thresholds:
        if signal.low_is_bad and threshold == 0:
            raise ValueError(f"{name} is never below {level}'s 0, so this could not fire; raise it")
        if threshold is not None and threshold >= signal.most:
            raise ValueError(f"{name} is never above {signal.most:g}, so {level} could not fire; lower it")
    warning, critical = thresholds.warning, thresholds.critical
    if (
        warning is not None
        and critical is not None
        and (warning <= critical if signal.low_is_bad else warning >= critical)
    ):
        raise ValueError(f"for {name}, warning must be {'above' if signal.low_is_bad else 'below'} critical")


def load_monitors(path: Path | None) -> list[Monitor]:
    """Those of MONITORS_FILE, or else the defaults. Raises Misconfigured."""
    path = path or DEFAULTS
    document = _read(path)
    entries = document.get("monitors") if isinstance(document, dict) else document
    if entries is _TWICE:
        raise Misconfigured(f"MONITORS_FILE {path}, monitors: {_TWICE}.")
    if not entries or not isinstance(entries, list):
        raise Misconfigured(
            f'MONITORS_FILE {path} holds no monitors; write {{"monitors": [...]}}, as `gmail-ingest monitors` does.'
        )
    monitors, mistakes, names = [], [], set()
    for number, entry in enumerate(entries, 1):
        place = f"monitor {number}"
        with suppress(ValueError, KeyError, TypeError):  # The model says what is wrong with the name.
            place += f' ("{(name := _name(entry["name"]))}")'
            if name in names:
                mistakes.append(f"{place}, name: an earlier monitor has it too; give each its own.")
            names.add(name)
        try:
            monitors.append(Monitor.model_validate(entry))
        except ValidationError as refusal:
            mistakes += [f"{place}, {mistake}." for mistake in dict.fromkeys(map(_explain, refusal.errors()))]
    if len(mistakes) > 1:
        raise Misconfigured("\n  ".join([f"Mend these {len(mistakes)} mistakes in MONITORS_FILE {path}:", *mistakes]))
    if mistakes:
        raise Misconfigured(f"MONITORS_FILE {path}, {mistakes[0]}")
    return monitors


def _explain(error: ErrorDetails) -> str:
    key = str(error["loc"][0]) if error["loc"] else "as a whole"
    if key == "thresholds" and error["type"] in ("model_type", "extra_forbidden"):
        return 'thresholds: write {"warning": NUMBER, "critical": NUMBER}, or one of the two'
    if error["type"] == "extra_forbidden":
        return f"{json.dumps(key)}: is not a key; {_suggestion(key, Monitor.model_fields)}"
    if key == "thresholds" and error["input"] is _TWICE and len(error["loc"]) > 1:
        return f"thresholds: {error['loc'][1]} {_TWICE}"
    return f"{key}: {remedy(error, _REMEDIES)}"


def _suggestion(word: str, choices: Iterable[str]) -> str:
    meant = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f"you may mean {meant[0]}" if meant else f"choose among {', '.join(choices)}"


def _json_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A null is as good as no key. Of a repeated key, JSON would silently keep the last."""
    found: dict[str, object] = {}
    for key, value in pairs:
        found[key] = _TWICE if key in found else value
    return {key: value for key, value in found.items() if value is not None}


def _read(path: Path) -> object:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise Misconfigured(f"MONITORS_FILE {path} is over 1 MB; check that it is the right file.")
        return json.loads(data, object_pairs_hook=_json_object, parse_int=float)
    except OSError as error:
        raise Misconfigured(f"Cannot read MONITORS_FILE {path} ({error.strerror}); check its path and owner.") from None
    except UnicodeDecodeError:
        raise Misconfigured(f"MONITORS_FILE {path} is not UTF-8 text; save it again as UTF-8.") from None
    except RecursionError:
        raise Misconfigured(f"MONITORS_FILE {path} is nested too deeply; check that it is the right file.") from None
    except json.JSONDecodeError as error:
        raise Misconfigured(
            f"MONITORS_FILE {path}, line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}; "
            "JSON takes straight double quotes, no comments, and no comma before a closing bracket."
        ) from None
