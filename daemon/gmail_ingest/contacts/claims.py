"""A claim: one message, in one place, gave this value for this address."""

from datetime import datetime, timedelta
from enum import IntEnum, StrEnum
from typing import NamedTuple

from gmail_ingest.base.clock import UNDATED

_MICROSECOND = timedelta(microseconds=1)


class Field(StrEnum):
    EMAIL = "email"  # The address is a contact at all. The value is the address.
    KIND = "kind"  # `PERSON` or `ORGANIZATION`
    NAME = "name"
    DISPLAY_NAME = "display_name"  # what a shared mailbox's From line shows
    ORGANIZATION = "organization"  # The label is `OWNER` where the mail states who is behind it.
    TITLE = "title"
    PHONE = "phone"  # E.164; the label is "work", "mobile", "home" or "" when the message does not say
    FAX = "fax"  # E.164
    ADDRESS = "address"  # postal, on one line
    WEBSITE = "website"
    SOCIAL = "social"  # a profile's URL; the label is the network
    BOUNCED = "bounced"  # Mail to the address failed for good. Makes no contact by itself.
    OPTED_OUT = "opted_out"  # The author asks to get no more mail. The value is "yes".
    LEFT = "left"  # An automatic reply says that the address's owner has left. The value is "yes".
    # The team alone gives these.
    TAG = "tag"
    NOTE = "note"
    DO_NOT_MAIL = "do_not_mail"  # "yes", or empty to overrule what mail has said so far
    MAIN = "main"  # the address that a merged contact shows first


NUMBERS = (Field.PHONE, Field.FAX)
MANY_VALUED = (*NUMBERS, Field.SOCIAL, Field.TAG)
PERSON, ORGANIZATION = "person", "organization"
REPLY_TO = "Reply-To header"  # a place
SAME_MAILBOX = "same mailbox"  # the place of an opt-out by the address in its label, which differs in a plus tag
PASSED_ON = ("forwarded message", "attached message", "digest")  # places
OWNER = "owner"  # "Paid for by", an imprint or a copyright line


class Authority(IntEnum):
    """Who says so. A higher rank always wins."""

    THIRD_PARTY = 1
    UNAUTHENTICATED = 2
    AUTHENTICATED = 3
    OPERATOR = 4


class Strength(IntEnum):
    """Within a rank, stronger evidence wins however old it is, so equally good places share a level."""

    WEAK = 1
    FAIR = 2
    STRONG = 3


class Claim(NamedTuple):
    """Stored as a JSON array, so fields are only ever added at the end."""

    field: str  # a `Field`
    value: str
    label: str = ""
    authority: int = Authority.THIRD_PARTY
    strength: int = Strength.STRONG
    place: str = ""  # for people to read: "From header", "signature", "vCard"
    line: str = ""  # the text that the value was read from
    moment: int = 0  # when the message was received, in microseconds since the epoch; 0 if undated
    message_id: int = 0
    rule: str = ""  # the name of the rule that found it
    extension: str = ""  # of a phone, in digits
    # Where it stands for all the messages that gave its value:
    first_moment: int = 0
    messages: int = 1
    author: str = ""  # of the team's own entry

    @property
    def rank(self) -> tuple[int, int, int]:
        return self.authority, self.strength, self.moment

    @property
    def date(self) -> datetime | None:
        return date_of(self.moment)


def moment_of(date: datetime) -> int:
    return (date - UNDATED) // _MICROSECOND


def date_of(moment: int) -> datetime | None:
    return UNDATED + moment * _MICROSECOND if moment else None


def is_authorship(claim: Claim) -> bool:
    """Whether it shows that the address wrote the message, and not only one that the message passes on."""
    return claim.field == Field.EMAIL and claim.authority > Authority.THIRD_PARTY and claim.place not in PASSED_ON
