"""The contacts that one message gives by itself, with nothing stored."""

from collections.abc import Collection

from gmail_ingest.base.clock import UNDATED
from gmail_ingest.contacts.card import Card, derive_card
from gmail_ingest.contacts.evidence import witnessed
from gmail_ingest.contacts.identity import is_own
from gmail_ingest.ingest.workers.jobs import Parsed


def cards_in(parsed: Parsed, own: Collection[str]) -> list[Card]:
    return [
        card
        for key, said in (parsed.claims or {}).items()
        if not is_own(key, own) and (card := derive_card([witnessed(said, UNDATED, 0)], ()))
    ]
