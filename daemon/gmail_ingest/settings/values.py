"""How people type each kind of value. Every error completes the sentence "NAME=value: ..."."""

import ipaddress
import re
from collections.abc import Callable
from datetime import UTC, date, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, TypeVar
from urllib.parse import urlsplit

from cronsim import CronSim, CronSimError

from gmail_ingest.contacts.identity import untagged_key

Choice = TypeVar("Choice", bound=StrEnum)

_CRON_SHORTHANDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_OWN_ENTRY = re.compile(r"(?:\*?@|(?P<local>[^\s@<>]+@))?(?P<domain>[\w-]+(?:\.[\w-]+)+)")


class Listen(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def local_url(self) -> str:
        return f"http://{Listen({'0.0.0.0': '127.0.0.1', '::': '::1'}.get(self.host, self.host), self.port)}"


def whole_number(least: int, most: int = 10**9) -> Callable[[str], int]:
    def parse(text: str) -> int:
        # Digits alone: "1.000" is one to some people and a thousand to others.
        if not re.fullmatch(r"[0-9]{1,12}", text):
            raise ValueError("write a whole number in digits alone, with no separator or unit")
        if not least <= int(text) <= most:
            raise ValueError(f"must be {least} or more" if int(text) < least == 1 else f"must be {least} to {most}")
        return int(text)

    return parse


def switch(text: str) -> bool:
    if text.lower() in ("true", "yes", "y", "on", "1"):
        return True
    if text.lower() in ("false", "no", "n", "off", "0"):
        return False
    raise ValueError("write true or false")


def one_of(choices: type[Choice]) -> Callable[[str], Choice]:
    def parse(text: str) -> Choice:
        by_letters = {choice.replace("-", ""): choice for choice in choices}
        if (found := by_letters.get(re.sub(r"[-_ ]", "", text.lower()))) is None:
            raise ValueError(f"choose one of {', '.join(choices)}")
        return found

    return parse


def path(text: str) -> Path:
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise ValueError("names the home folder of an unknown user; write the full path") from None


def day(text: str) -> date:
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", text):
        return date(*map(int, match.groups()))
    raise ValueError("write the date as YYYY-MM-DD")


def cron(text: str) -> str:
    expression = _CRON_SHORTHANDS.get(text.lower(), text)
    try:
        next(CronSim(expression, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or "it never comes round"
        raise ValueError(f"not a cron expression ({cause}); '0 7 * * 1-5' means 07:00 on weekdays") from None
    return expression


def web_url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a full address that starts with https://")
    return text


def google_url(text: str) -> str:
    """Tokens travel to this address, so plain http must not leave the machine."""
    parts = urlsplit(web_url(text))
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise ValueError("use https, or http on loopback alone")
    return text.rstrip("/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def database_url(text: str) -> str:
    try:
        parts = urlsplit(text)
        sound = parts.scheme in ("postgres", "postgresql") and not parts.fragment and parts.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise ValueError("write postgresql://user:password@host:5432/name, with @ / # ? in the password %-encoded")
    return text


def listen(text: str) -> Listen:
    match = re.fullmatch(r"(?:http://)?(?:\[?([\w.:-]*?)\]?:)?([0-9]{1,5})/?", text)
    if not match or int(match[2]) > 65535:
        raise ValueError("write host:port, such as 127.0.0.1:8425")
    return Listen(match[1] or "127.0.0.1", int(match[2]))


def token(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("use printable ASCII characters alone, since it travels in an HTTP header")
    return text


def own_addresses(text: str) -> frozenset[str]:
    entries = set()
    for entry in re.findall(r"[^\s,;\"'\[\]<>]+", text.lower()):
        if not (match := _OWN_ENTRY.fullmatch(entry)):
            raise ValueError(f"{entry!r} is neither an address nor a domain; list them bare, with commas between")
        entries.add(untagged_key(entry) if match["local"] else match["domain"])
    return frozenset(entries)


def phone_region(text: str) -> str:
    from phonenumbers import SUPPORTED_REGIONS  # Slow to import, and most people keep the default.

    region = "GB" if text.upper() == "UK" else text.upper()
    if region not in SUPPORTED_REGIONS:
        raise ValueError("write a two-letter country code, such as US, GB or DE")
    return region
