"""One change to many contacts, with one undo. It needs a writing transaction."""

from collections.abc import Sequence
from dataclasses import dataclass

from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.store.contacts import changes, curation, hiding
from gmail_ingest.store.contacts.changes import Actor
from gmail_ingest.store.postgres.connection import Connection


@dataclass(frozen=True)
class BulkOutcome:
    change_id: int | None  # None if all were as wanted already
    changed: int
    unchanged: int
    gone: int  # merged, hidden or erased since they were chosen


async def apply(
    connection: Connection, contact_ids: Sequence[int], edit: ContactEdit | None, actor: Actor
) -> BulkOutcome:
    """Without an edit it hides them."""
    ids = await _active(connection, contact_ids)
    if edit is None:
        change_id, changed = await hiding.hide_contacts(connection, ids, actor), len(ids)
    else:
        change_id = await curation.edit_many(connection, ids, edit, actor)
        changed = await changes.contacts_changed(connection, change_id) if change_id else 0
    return BulkOutcome(change_id, changed, len(ids) - changed, len(set(contact_ids)) - len(ids))


async def _active(connection: Connection, contact_ids: Sequence[int]) -> list[int]:
    found: list[int] = await connection.fetchval(
        "SELECT ARRAY(SELECT id FROM profiles WHERE id = ANY($1) AND status = 'active' ORDER BY id)", contact_ids
    )
    return found
