"""Checks the values that people type or import."""

import re
from functools import cache
from typing import NamedTuple

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.text import clean
from gmail_ingest.contacts.claims import NUMBERS, ORGANIZATION, PERSON, Field

LONGEST_VALUE = 300
LONGEST_NOTE = 5000
LONGEST_TAG = 60

_LONGEST = {Field.NOTE: LONGEST_NOTE, Field.TAG: LONGEST_TAG}
_WITH_LINES = frozenset({Field.NOTE})
_ANY_TEXT = frozenset(Field) - {Field.KIND, Field.PHONE, Field.FAX, Field.WEBSITE, Field.SOCIAL}
_ADDRESS = re.compile(r"[^\s@<>()\[\],;:\\\"]{1,64}@(?:[\w-]{1,63}\.){1,8}[\w-]{2,63}")
_DOMAIN = re.compile(r"(?:[\w-]{1,63}\.){1,8}[\w-]{2,63}")
_PHONE_TYPES = {
    **dict.fromkeys(("work", "office", "direct", "desk", "business", "main", "w", "o", "d"), "work"),
    **dict.fromkeys(("mobile", "cell", "cellular", "mobil", "mob", "handy", "portable", "m", "c"), "mobile"),
    **dict.fromkeys(("home", "private", "h"), "home"),
    **dict.fromkeys(("tel", "telephone", "phone", "ph", "fax", "other", "t", "p", "f"), ""),
}
_EXTENSION = re.compile(r"(?<=[\d)])[\s,;(]*(?:x|ext(?:ension|n)?[.:=]?|#)\s*(\d{1,8})\)?")
_NORTH_AMERICAN = re.compile(r"(?:\+?1[ .-]?)?\(?([2-9][0-9]{2})\)?[ .-]?([0-9]{3})[ .-]?([0-9]{4})(?: ?x(\d{1,8}))?")
_LETTERS = re.compile(r"[^\W\d_]+")


class TypedValue(NamedTuple):
    value: str
    label: str = ""
    extension: str = ""


def checked(field: Field, typed: str, phone_region: str) -> TypedValue:
    """Empty text gives an empty value."""
    text = clean(typed).replace("\r\n", "\n").strip() if field in _WITH_LINES else " ".join(clean(typed).split())
    if len(text) > (longest := _LONGEST.get(field, LONGEST_VALUE)):
        raise Invalid(f"The {field} is too long; give {longest:,} characters at most.")
    if field in _ANY_TEXT:
        return TypedValue(text)
    if field == Field.KIND and text not in (PERSON, ORGANIZATION):
        raise Invalid("The kind is either person or organization.")
    if text and field in NUMBERS:
        return _phone(text, phone_region)
    return TypedValue(_link(text) if text and field in (Field.WEBSITE, Field.SOCIAL) else text)


def checked_address(typed: str) -> str:
    """Takes "Kim Lee <kim@acme.example>" and a mailto: link too."""
    text = typed.strip().rstrip(">").rpartition("<")[2].strip().lower().removeprefix("mailto:")
    if not (_ADDRESS.fullmatch(text) and text.isprintable()):
        raise Invalid(f"{typed[:80]!r} is not an email address; write a whole one, such as kim@acme.example.")
    return text


def name_beside_address(typed: str) -> str:
    """That of "Kim Lee <kim@acme.example>", as mail programs copy it."""
    name, bracket, _ = typed.partition("<")
    return name.strip(" \t\"'") if bracket and "@" not in name else ""


def checked_pattern(typed: str) -> str:
    """An address, or a domain without its @."""
    text = typed.strip().lower().removeprefix("*").removeprefix("@")
    if "@" in text:
        return checked_address(text)
    if not _DOMAIN.fullmatch(text):
        raise Invalid(f"{typed[:80]!r} is neither an address nor a domain; write kim@acme.example or @acme.example.")
    return text


def checked_domain(typed: str) -> str:
    """Takes "@acme.example", a whole address or a web address too, and a bare ending such as "gov"."""
    text = re.sub(r"^(?:https?://(?:www\.)?|.*@|[*.]+)|/.*", "", typed.strip().lower()).rstrip(".")
    if not re.fullmatch(r"[\w.-]{1,253}", text):
        raise Invalid(f"{typed[:80]!r} is not a domain; write one such as acme.example.")
    return text


def _phone(text: str, region: str) -> TypedValue:
    """A type may stand before or after the number: "mobile: 202 555 0143", "202 555 0143 x204 work"."""
    plain = region in ("US", "CA") and _NORTH_AMERICAN.fullmatch(text)  # in a tenth of the time
    if plain and _numbers_in(region).fullmatch(digits := plain[1] + plain[2] + plain[3]):
        return TypedValue(f"+1{digits}", "", plain[4] or "")
    import phonenumbers  # The daemon seldom needs it.

    extension = _EXTENSION.search(rest := text.lower())
    rest = _EXTENSION.sub(" ", rest, 1)
    words = _LETTERS.findall(rest)
    if all(word in _PHONE_TYPES for word in words):  # The library would dial any other letters.
        try:
            number = phonenumbers.parse(_LETTERS.sub(" ", rest), region)
        except phonenumbers.NumberParseException:
            number = None
        is_local = number and phonenumbers.is_valid_number_for_region(number, region)  # the quicker check
        if number and (is_local or phonenumbers.is_valid_number(number) or ("+" in rest and _is_plausible(number))):
            label = next(filter(None, map(_PHONE_TYPES.get, words)), "")
            full = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
            return TypedValue(full, label, extension[1] if extension else "")
    raise Invalid(
        f"{text!r} is not a phone number in {region}; write it in full with its country code, "
        "as in +1 202 555 0143 x204 work."
    )


@cache
def _numbers_in(region: str) -> re.Pattern[str]:
    from phonenumbers import PhoneMetadata

    metadata = PhoneMetadata.metadata_for_region(region)
    assert metadata and metadata.fixed_line and metadata.fixed_line.national_number_pattern
    return re.compile(metadata.fixed_line.national_number_pattern)


def _is_plausible(number: object) -> bool:
    """For a range that is newer than the library's list."""
    import phonenumbers

    assert isinstance(number, phonenumbers.PhoneNumber)
    digits = phonenumbers.national_significant_number(number)
    is_whole = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    return is_whole and len(set(digits)) > 1 and digits[0] not in ("01" if number.country_code == 1 else "0")


def _link(text: str) -> str:
    link = text if "://" in text else f"https://{text}"
    host = link.partition("://")[2].partition("/")[0]
    if not link.lower().startswith(("http://", "https://")) or " " in link or "." not in host:
        raise Invalid(f"{text!r} is not a web address; write it as in https://acme.example.")
    return link
