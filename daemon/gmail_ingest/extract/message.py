"""A message to claims."""

from typing import NamedTuple

from gmail_ingest.contacts.claims import Authority, Claim, Field, Strength
from gmail_ingest.mail.reader import Mail
from gmail_ingest.sources import Source


class Extraction(NamedTuple):
    claims: list[Claim]
    publication: str | None


def extract(mail: Mail, source: Source, phone_region: str) -> Extraction:
    email = mail.sender.email
    values = {Field.EMAIL: email, Field.KIND: "person", Field.NAME: mail.sender.name}
    claims = [
        Claim(email, field, value, "", Authority.UNAUTHENTICATED, Strength.STRONG, "From header", email)
        for field, value in values.items()
        if value
    ]
    return Extraction(claims, email if source is Source.NEWSLETTER else None)
