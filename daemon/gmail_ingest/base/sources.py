"""The two feeds."""

from enum import StrEnum


class Source(StrEnum):
    REP = "rep"
    NEWSLETTER = "newsletter"
