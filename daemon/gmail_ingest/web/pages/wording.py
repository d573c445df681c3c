"""The templates' filters: numbers, times and codes as people read them."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup, escape

from gmail_ingest.base.wording import counted, spoken
from gmail_ingest.contacts.publications import how_often

UNKNOWN = "–"
_FEEDS = {"rep": "Representatives", "newsletter": "Newsletters"}


def number(value: float | None) -> str:
    return UNKNOWN if value is None else f"{round(value, 1):,}".removesuffix(".0")


def unit(signal: str) -> str:
    return next((sign for word, sign in (("seconds", " s"), ("percent", "%"), ("gb", " GB")) if word in signal), "")


def percent(ratio: float | None) -> str:
    """A miss is never rounded away."""
    return UNKNOWN if ratio is None else f"{int(ratio * 1000 + 1e-6) / 10:g}%"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return (f"{seconds * 1000:.0f} ms" if 0 < seconds < 1 else spoken(seconds)).replace(" ", "\xa0")


def size(count: int | None) -> str:
    for unit, step in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if count and count >= step:
            return f"{count / step:,.1f} {unit}"
    return UNKNOWN if count is None else f"{count} bytes"


def time(moment: datetime | str | None, style: str = "minute", otherwise: str = UNKNOWN) -> str:
    """In UTC, until console.js has put it in the viewer's zone."""
    if not moment:
        return otherwise
    utc = (datetime.fromisoformat(moment) if isinstance(moment, str) else moment).astimezone(UTC)
    text = f"{utc:%Y-%m-%d}" if style in ("date", "day", "lately") else f"{utc:%Y-%m-%d %H:%M} UTC"
    return Markup('<time datetime="{}" data-style="{}">{}</time>').format(utc.isoformat("T", "seconds"), style, text)


def sentence(text: str) -> Markup:
    """Sets what stands between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def breakable(text: str) -> Markup:
    """Lets an address wrap at its joints, rather than in the middle of a word."""
    return Markup("<wbr>").join(re.split(r"(?<=[@/_])(?=\w)|(?<=\w\w)(?=[.+][\w-]{2,64}[.@]\w)", text))


def section(path: str, addresses: Iterable[str]) -> str:
    """The entry of the navigation under which a page lies."""
    return max(
        (address for address in addresses if f"{path}/".startswith(f"{address}/") or path == address),
        key=len,
        default="",
    )


def words(code: str) -> str:
    return str(code).replace("_", " ").replace("-", " ").capitalize()


def feed(source: str) -> str:
    return _FEEDS.get(source, source)


def known_as(contact: Mapping[str, Any]) -> str:
    return str(contact["name"] or contact["organization"] or contact["email"])


def initials(name: str) -> str:
    parts = re.findall(r"[^\W_]+", name.partition("@")[0])
    return "".join(part[0] for part in parts[:1] + parts[1:][-1:]).upper()


def phone(e164: str) -> str:
    """Grouping other countries' numbers would need their rules in the daemon's memory."""
    return re.sub(r"^\+1(\d{3})(\d{3})(\d{4})$", r"+1 \1 \2 \3", e164)


_ALL: tuple[Callable[..., Any], ...] = (
    *(number, counted, unit, percent, duration, size, time),
    *(how_often, sentence, breakable, section, words, feed, known_as, initials, phone),
)
FILTERS = {function.__name__: function for function in _ALL}
