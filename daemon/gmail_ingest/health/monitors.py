"""Monitors as operators write them: JSON, with every mistake named at once."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from pathlib import Path
from typing import Any

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.base.sources import Source
from gmail_ingest.health.catalog import SIGNALS, Signal
from gmail_ingest.settings.values import one_of

DEFAULTS = Path(__file__).with_name("default_monitors.json")

_LARGEST_FILE = 1_000_000
_LONGEST = timedelta(days=366)
_UNITS = {
    spelling: seconds
    for spellings, seconds in (("s sec second", 1), ("m min minute", 60), ("h hr hour", 3600), ("d day", 86400))
    for spelling in spellings.split()
}
_REQUIRED = ("name", "severity", "signal", "thresholds", "message")


class Severity(StrEnum):
    """The gravest first."""

    SEV_1 = "SEV-1"
    SEV_2 = "SEV-2"
    SEV_3 = "SEV-3"
    WARNING = "warning"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


@dataclass(frozen=True)
class Thresholds:
    warning: float | None = None
    critical: float | None = None


@dataclass(frozen=True)
class Monitor:
    name: str
    severity: Severity
    signal: str
    thresholds: Thresholds
    message: str
    window: timedelta = timedelta(0)
    min_messages: int = 1
    source_id: Source | None = None  # None for each feed
    notify_no_data: bool = False
    renotify_interval: timedelta = timedelta(0)  # 0 for never
    tags: tuple[str, ...] = ()

    @property
    def kind(self) -> Signal:
        return SIGNALS[self.signal]


def load_monitors(path: Path | None) -> list[Monitor]:
    """Those of MONITORS_FILE, or else the defaults. Raises Misconfigured."""
    path = path or DEFAULTS
    document = _read(path)
    entries = document.get("monitors") if isinstance(document, dict) else document
    if not entries or not isinstance(entries, list):
        raise Misconfigured(
            f'MONITORS_FILE {path} holds no monitors; write {{"monitors": [...]}}, as `gmail-ingest monitors` does.'
        )
    mistakes = [f"{key}: {_TWICE}" for key in getattr(document, "repeated", ())]
    monitors = []
    names = set()
    for number, entry in enumerate(entries, 1):
        values, wrong = _parse(entry)
        if (name := values.get("name")) and name in names:
            wrong.append("name: an earlier monitor has it too; give each its own")
        names.add(name)
        place = f'monitor {number} ("{name}")' if name else f"monitor {number}"
        mistakes += [f"{place}, {mistake}" for mistake in wrong]
        if not wrong:
            monitors.append(Monitor(**values))
    if len(mistakes) > 1:
        heading = f"Mend these {len(mistakes)} mistakes in MONITORS_FILE {path}:"
        raise Misconfigured("\n  ".join([heading, *(f"{mistake}." for mistake in mistakes)]))
    if mistakes:
        raise Misconfigured(f"MONITORS_FILE {path}, {mistakes[0]}.")
    return monitors


_TWICE = "is given twice; keep one"


class _Object(dict[str, Any]):
    """Remembers repeated keys, of which JSON would silently keep the last."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]


def _read(path: Path) -> object:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise Misconfigured(f"MONITORS_FILE {path} is over 1 MB; check that it is the right file.")
        return json.loads(data, object_pairs_hook=_Object, parse_int=float)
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


def _parse(entry: object) -> tuple[dict[str, Any], list[str]]:
    if not isinstance(entry, _Object):
        return {}, [f"as a whole: write an object with the keys {', '.join(_REQUIRED)}"]
    values = {}
    wrong = [f"{key}: {_TWICE}" for key in entry.repeated]
    for key, value in entry.items():
        if key not in _KEYS:
            wrong.append(f"{json.dumps(key)}: is not a key; {_suggestion(key, _KEYS)}")
        elif value is not None:
            try:
                values[key] = _KEYS[key](value)
            except ValueError as error:
                wrong.append(f"{key}: {error}")
    wrong += [f"{key}: is missing; add it" for key in _REQUIRED if entry.get(key) is None]
    if "signal" in values:
        wrong += _misfits(entry, values)
    return values, wrong


def _misfits(entry: _Object, values: dict[str, Any]) -> Iterator[str]:
    """What is sound in itself, but not for this signal."""
    name = values["signal"]
    signal = SIGNALS[name]
    if signal.looks_back and (entry.get("window") is None or values.get("window") == timedelta(0)):
        yield f'window: {name} is measured over a window; give one, such as "24h"'
    if "min_messages" in values and not signal.counts_messages:
        yield f"min_messages: does not apply to {name}; remove it"
    if "source_id" in values and not signal.per_feed:
        yield f"source_id: {name} is the whole mailbox's; remove it"
    thresholds = values.get("thresholds", Thresholds())
    for level, threshold in vars(thresholds).items():
        if signal.low_is_bad and threshold == 0:
            yield f"thresholds: {name} is never below {level}'s 0, so this could not fire; raise it"
        elif threshold is not None and threshold >= signal.most:
            yield f"thresholds: {name} is never above {signal.most:g}, so {level} could not fire; lower it"
    warning, critical = thresholds.warning, thresholds.critical
    if None not in (warning, critical) and (warning <= critical if signal.low_is_bad else warning >= critical):
        yield f"thresholds: for {name}, warning must be {'above' if signal.low_is_bad else 'below'} critical"


def _suggestion(word: str, choices: Iterable[str]) -> str:
    meant = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f"you may mean {meant[0]}" if meant else f"choose among {', '.join(choices)}"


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


def _number(value: object) -> float:
    if not isinstance(value, float) or not 0 <= value < 1e15:
        raise ValueError("write a number, 0 or more, without quotes or a unit")
    return value


def _count(value: object) -> int:
    if not (number := _number(value)).is_integer():
        raise ValueError("write a whole number")
    return int(number)


def _duration(seconds: float) -> timedelta:
    if seconds > _LONGEST.total_seconds():
        raise ValueError("must be a year at most")
    return timedelta(seconds=seconds)


def _window(value: object) -> timedelta:
    if value in (0, "0"):
        return timedelta(0)
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]{1,2})?)\s*([a-z]+?)s?", str(value).strip().lower())
    if not match or match[2] not in _UNITS:
        raise ValueError('write a time with its unit, such as "30s", "15m", "24h" or "7d"')
    return _duration(float(match[1]) * _UNITS[match[2]])


def _thresholds(value: object) -> Thresholds:
    if not isinstance(value, _Object) or value.keys() - {"warning", "critical"}:
        raise ValueError('write {"warning": NUMBER, "critical": NUMBER}, or one of the two')
    if value.repeated:
        raise ValueError(f"{value.repeated[0]} {_TWICE}")
    if not (given := {level: _number(number) for level, number in value.items() if number is not None}):
        raise ValueError("give warning, critical or both")
    return Thresholds(**given)


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("write true or false, without quotes")
    return value


def _tags(value: object) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise ValueError('write a list, such as ["team:press"]')
    return tuple(map(_name, value))


_KEYS: dict[str, Callable[[object], object]] = {
    "name": _name,
    "severity": lambda value: _severity(str(value)),
    "signal": _signal,
    "window": _window,
    "thresholds": _thresholds,
    "min_messages": _count,
    "source_id": lambda value: one_of(Source)(str(value)),
    "notify_no_data": _switch,
    "renotify_interval": lambda minutes: _duration(_number(minutes) * 60),
    "message": _text,
    "tags": _tags,
}


def _severity(text: str) -> Severity:
    for severity in Severity:
        if re.sub(r"[-_ ]", "", text.lower()) == severity.lower().replace("-", ""):
            return severity
    raise ValueError(f"choose one of {', '.join(Severity)}")
