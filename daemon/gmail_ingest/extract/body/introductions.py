"""What authors say of their work outside a signature."""

import re
from collections.abc import Iterator, Sequence

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import (
    host_of,
)
from gmail_ingest.extract.fields.affiliations import AffiliationCues, is_title, weigh
from gmail_ingest.extract.headers.mailboxes import brands_of

_INTRODUCTION = re.compile(
    r"I(?: am|['’]m) (?:the|an?) (?:new )?([\w -]{3,50}?) (?:at|with|for) (?:the )?"
    r"([A-Z][\w&'’-]{1,30}(?: (?:of |for |& )?(?!I\b)[A-Z][\w&'’-]{0,30}){0,5})"
)


def read_introduction(lines: Sequence[str], email: str) -> Iterator[Claim]:
    """From an opening such as "I am the press secretary at Acme"."""
    found = _INTRODUCTION.search(" ".join(lines[:8])[:600])
    if found and is_title(found[1]) and weigh(found[2], brands_of(host_of(email))) >= AffiliationCues.INSTITUTION:
        yield Claim(Field.TITLE, found[1], line=found[0], strength=Strength.WEAK)
        yield Claim(Field.ORGANIZATION, found[2], line=found[0], strength=Strength.WEAK)


def read_organization_header(value: str, email: str) -> Iterator[Claim]:
    """People also put jokes there, so the words must look like an organization's."""
    if value and weigh(value[:200], brands_of(host_of(email))) >= AffiliationCues.BUSINESS:
        yield Claim(Field.ORGANIZATION, value, line=f"Organization: {value}", strength=Strength.WEAK)
