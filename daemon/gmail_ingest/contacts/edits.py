"""The operator's corrections, as claims that outrank all mail."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.text import clean
from gmail_ingest.contacts.claims import Authority, Claim, Field, Strength, moment_of
from gmail_ingest.contacts.evidence import MANY_VALUED, VALUES_PER_FIELD

# The new values of each field. No values clears it; None goes back to what the mail says.
Changes = Mapping[Field, Sequence[str] | None]

_LONGEST_VALUE = 300
_PHONE_TYPES = ("work", "mobile", "home")


def operator_claim(field: Field, value: str, now: datetime, label: str = "") -> Claim:
    return Claim(field, value, label, Authority.OPERATOR, Strength.STRONG, "edit", "", moment_of(now), 0)


def edit_claims(changes: Changes, phone_region: str, now: datetime) -> list[Claim]:
    claims = []
    for field, typed in changes.items():
        if typed is None:
            continue
        values = typed if field in MANY_VALUED else [" ".join(typed)]  # as when a shell split the words
        texts = [text for value in values if (text := " ".join(clean(value).split()))]
        if len(texts) > VALUES_PER_FIELD or any(len(text) > _LONGEST_VALUE for text in texts):
            raise Invalid(
                f"The {field} is too long; give {VALUES_PER_FIELD} values of {_LONGEST_VALUE} characters at most."
            )
        for text in texts or [""]:
            value, label = _checked(field, text, phone_region)
            claims.append(operator_claim(field, value, now, label))
    return claims


def _checked(field: Field, text: str, phone_region: str) -> tuple[str, str]:
    if field == Field.KIND and text not in ("person", "organization"):
        raise Invalid("The kind is either person or organization.")
    if text and field in (Field.PHONE, Field.FAX):
        return _phone(text, phone_region)
    if text and field in (Field.WEBSITE, Field.SOCIAL):
        return _link(text), ""
    return text, ""


def _phone(text: str, region: str) -> tuple[str, str]:
    """A type may stand before or after the number: "mobile: 202 555 0143"."""
    import phonenumbers  # The daemon seldom needs it.

    label = next((kind for kind in _PHONE_TYPES if kind in text.lower()), "")
    try:
        number = phonenumbers.parse(text.lower().replace(label, ""), region)
        if phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE:
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164), label
    except phonenumbers.NumberParseException:
        pass
    raise Invalid(f"{text!r} is not a phone number in {region}; write it with its country code, as in +1 202 555 0143.")


def _link(text: str) -> str:
    link = text if "://" in text else f"https://{text}"
    host = link.partition("://")[2].partition("/")[0]
    if not link.lower().startswith(("http://", "https://")) or " " in link or "." not in host:
        raise Invalid(f"{text!r} is not a web address; write it as in https://acme.example.")
    return link
