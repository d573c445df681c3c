"""How people type each kind of value. Every error completes the sentence "NAME=value: ..."."""

import base64
import ipaddress
import re
from contextlib import suppress
from datetime import UTC, date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator
from pydantic_core import ErrorDetails

from gmail_ingest.contacts.identity import untagged_key
from gmail_ingest.settings.database_url import check_database_url

NEW_WEBHOOK_SECRET = "`echo whsec_$(openssl rand -base64 32)` prints one"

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


def remedy(error: ErrorDetails, by_type: dict[str, str]) -> str:
    """Our validators' own words, or what `by_type` has in place of pydantic's."""
    return by_type.get(error["type"]) or error["msg"].removeprefix("Value error, ")


def whole_number(least: int, most: int = 10**9) -> BeforeValidator:
    def parse(value: object) -> int:
        # Digits alone: "1.000" is one to some people and a thousand to others.
        if not re.fullmatch(r"[0-9]{1,12}", text := str(value)):
            raise ValueError("write a whole number in digits alone, with no separator or unit")
        if not least <= int(text) <= most:
            raise ValueError(f"must be {least} or more" if int(text) < least == 1 else f"must be {least} to {most}")
        return int(text)

    return BeforeValidator(parse)


def one_of(choices: type[StrEnum]) -> BeforeValidator:
    def letters(value: object) -> str:
        return re.sub(r"[-_ ]", "", str(value).lower())

    def parse(value: object) -> StrEnum:
        if found := {letters(choice): choice for choice in choices}.get(letters(value)):
            return found
        raise ValueError(f"choose one of {', '.join(choices)}")

    return BeforeValidator(parse)


def _home_expanded(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("names the home folder of an unknown user; write the full path") from None


def _day(value: object) -> date:
    if match := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", str(value)):
        return date(*map(int, match.groups()))
    raise ValueError("write the date as YYYY-MM-DD")


def _cron(text: str) -> str:
    expression = _CRON_SHORTHANDS.get(text.lower(), text)
    try:
        next(CronSim(expression, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or "it never comes round"
        raise ValueError(f"not a cron expression ({cause}); '0 7 * * 1-5' means 07:00 on weekdays") from None
    return expression


def _web_url(text: str) -> str:
    with suppress(ValueError):  # Its text would quote a part of the address, which may be a secret.
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return text
    raise ValueError("write a full address that starts with https://")


def _encrypted(url: str) -> str:
    """Tokens or contacts travel to this address, so plain http must not leave the machine."""
    parts = urlsplit(url)
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise ValueError("use https, or http on loopback alone")
    return url


def _webhook_secret(text: str) -> str:
    with suppress(ValueError):
        key = text.removeprefix("whsec_").rstrip("=")
        key += "=" * (-len(key) % 4)
        if text.startswith("whsec_") and len(base64.b64decode(key, validate=True)) >= 24:
            return f"whsec_{key}"
    raise ValueError(f"write whsec_ and 24 or more random bytes in base64; {NEW_WEBHOOK_SECRET}")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(text: str) -> Listen:
    match = re.fullmatch(r"(?:http://)?(?:\[?([\w.:-]*?)\]?:)?([0-9]{1,5})/?", text)
    if not match or int(match[2]) > 65535:
        raise ValueError("write host:port, such as 127.0.0.1:8425")
    return Listen(match[1] or "127.0.0.1", int(match[2]))


def _token(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("use printable ASCII characters alone, since it travels in an HTTP header")
    return text


def _own_addresses(text: str) -> frozenset[str]:
    entries = set()
    for entry in re.findall(r"[^\s,;\"'\[\]<>]+", text.lower()):
        if not (match := _OWN_ENTRY.fullmatch(entry)):
            raise ValueError(f"{entry!r} is neither an address nor a domain; list them bare, with commas between")
        entries.add(untagged_key(entry) if match["local"] else match["domain"])
    return frozenset(entries)


def _phone_region(text: str) -> str:
    from phonenumbers import SUPPORTED_REGIONS  # Slow to import, and most people keep the default.

    region = "GB" if text.upper() == "UK" else text.upper()
    if region not in SUPPORTED_REGIONS:
        raise ValueError("write a two-letter country code, such as US, GB or DE")
    return region


UserPath = Annotated[Path, AfterValidator(_home_expanded)]
Day = Annotated[date, BeforeValidator(_day)]
Cron = Annotated[str, AfterValidator(_cron)]
WebUrl = Annotated[str, AfterValidator(_web_url)]
EncryptedUrl = Annotated[WebUrl, AfterValidator(_encrypted)]
GoogleUrl = Annotated[EncryptedUrl, AfterValidator(lambda url: url.rstrip("/"))]
WebhookSecret = Annotated[str, AfterValidator(_webhook_secret)]
DatabaseUrl = Annotated[str, AfterValidator(check_database_url)]
ListenAddress = Annotated[Listen, BeforeValidator(lambda value: _listen(str(value)))]
HeaderText = Annotated[str, AfterValidator(_token)]
AddressesAndDomains = Annotated[frozenset[str], BeforeValidator(_own_addresses)]
PhoneRegion = Annotated[str, AfterValidator(_phone_region)]
