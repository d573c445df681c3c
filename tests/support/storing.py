"""The pipeline from raw bytes to the store, in the test's own process."""

import itertools
from datetime import UTC, datetime, timedelta

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Authority, Claim, Field
from gmail_ingest.ingest.intake import Arrival
from gmail_ingest.ingest.storing import store_arrivals
from gmail_ingest.ingest.workers.jobs import Job, unpack
from gmail_ingest.ingest.workers.worker import parse
from gmail_ingest.mail.fingerprint import fingerprint
from gmail_ingest.store.contacts import contacts
from tests.support.letters import letter

START = datetime(2025, 1, 1, tzinfo=UTC)
_numbers = itertools.count()


def arrival(raw, day=0, source=Source.REP, **options):
    return Arrival(fingerprint(raw), source, raw, parse(Job(raw, source), "US"), START + timedelta(days=day), **options)


async def take_in(database, raw, day=0, **options):
    (outcome,) = await store_arrivals(database, [arrival(raw, day, **options)])
    return outcome


async def all_contacts(database):
    """By address, those that bounced included."""
    batches = contacts.batches(database, contacts.ContactFilter())
    return {contact["email"]: contact async for batch in batches for contact in batch}


async def tables_holding(sql, text):
    """The tables in which any row holds this text, in any case, as text, as bytes or compressed."""
    tables = await sql.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    holding = set()
    for (table,) in tables:
        dump = " ".join(row[0] for row in await sql.fetch(f"SELECT t::text FROM {table} AS t")).lower()
        if table == "message_texts":
            dump += " ".join(
                unpack(row[0]).decode(errors="replace") for row in await sql.fetch("SELECT packed FROM message_texts")
            ).lower()
        if text.lower() in dump or text.encode().hex() in dump:
            holding.add(table)
    return holding


async def claimed(database, email, day=0, kind="person", *claims, **fields):
    """Stores a message of which extraction said just this. A list gives several values, as "+1… work" does a label."""
    message = arrival(letter(email, subject=f"Message {next(_numbers)}"), day)
    said = [Claim(Field.EMAIL, email), Claim(Field.KIND, kind), *claims]
    for name, values in fields.items():
        for value in [values] if isinstance(values, str) else values:
            said.append(Claim(Field(name), *(value.split() if name == "phone" else [value]), line=value))
    message.parsed.claims = {email: [claim._replace(authority=Authority.UNAUTHENTICATED) for claim in said]}
    (outcome,) = await store_arrivals(database, [message])
    return outcome
