"""The contacts that one message gives by itself, with nothing stored."""

from collections.abc import Collection

from gmail_ingest.contacts.address import AddressRecord, details_of
from gmail_ingest.contacts.card import Card, card_of, combine, listed
from gmail_ingest.contacts.evidence import condense
from gmail_ingest.contacts.identity import is_own
from gmail_ingest.ingest.workers.jobs import Parsed


def cards_in(parsed: Parsed, own: Collection[str]) -> list[Card]:
    records = (
        AddressRecord(key, condense(said), hidden=is_own(key, own)) for key, said in (parsed.claims or {}).items()
    )
    return [card_of(combine(found)) for record in records if (found := listed([details_of(record)]))]
