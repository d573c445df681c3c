"""A claim: one message, in one place, gave this value for this address."""

from enum import IntEnum, StrEnum
from typing import NamedTuple


class Field(StrEnum):
    EMAIL = "email"  # The address is a contact at all. The value is the address.
    KIND = "kind"  # "person" or "organization"
    NAME = "name"
    ORGANIZATION = "organization"
    TITLE = "title"
    PHONE = "phone"  # E.164; the label is "work", "mobile", "home" or "" when the message does not say
    FAX = "fax"  # E.164
    ADDRESS = "address"  # postal, on one line
    WEBSITE = "website"
    SOCIAL = "social"  # a profile's URL; the label is the network
    BOUNCED = "bounced"  # Mail to the address failed for good. Makes no contact by itself.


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
    email: str  # lower case
    field: Field
    value: str
    label: str
    authority: Authority
    strength: Strength
    place: str  # for people to read: "From header", "signature", "vCard"
    line: str  # the text that the value was read from
