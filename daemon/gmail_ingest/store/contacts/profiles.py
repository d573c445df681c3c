"""Keeps each contact's card, dates and events in step with the evidence and entries for its addresses."""

import asyncio
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.contacts.address import AddressDetails, details_of
from gmail_ingest.contacts.card import Combined, card_of, combine, including_hidden, listed
from gmail_ingest.contacts.events import events_of, new_since
from gmail_ingest.contacts.organizations import Organization, apply_organization
from gmail_ingest.contacts.search_keys import letters_in, name_key, search_text
from gmail_ingest.store.contacts import addresses, events, memberships
from gmail_ingest.store.postgres.connection import Connection
from gmail_ingest.store.postgres.database import as_json

AT_ONCE = 1000  # contacts in memory

_CARDS_AT_ONCE = 125  # They fit the socket's buffer.
_WRITE_CARDS = r"""
    WITH new AS (
        SELECT new.*, coalesce(created_at, $9) AS created_at,
               CASE WHEN old.card = new.card THEN updated_at ELSE $9 END AS updated_at
        FROM unnest(
            $1::bigint[], $2::jsonb[], $3::text[], $4::text[], $5::integer[],
            $6::timestamptz[], $7::timestamptz[], $8::timestamptz[]
        ) AS new (id, card, name_key, search, letters, first_seen, last_seen, new_since)
        LEFT JOIN LATERAL (SELECT card, created_at, updated_at FROM profiles WHERE id = new.id OFFSET 0) AS old ON true
    ), saved AS (
        INSERT INTO profiles (id, status, card, name_key, created_at, updated_at)
        SELECT id, 'active', card, name_key, created_at, updated_at FROM new
        ON CONFLICT (id) DO UPDATE
        SET status = 'active', merged_into = NULL, card = excluded.card, name_key = excluded.name_key,
            updated_at = excluded.updated_at
    )
    INSERT INTO contact_index
    SELECT id, created_at, updated_at, letters,
           card ->> 'kind' = 'person', card -> 'phones' <> '[]', card -> 'bounced' = 'true',
           card -> 'doNotMail' = 'true', card -> 'feeds' ? 'rep', card -> 'feeds' ? 'newsletter',
           first_seen, last_seen, new_since, nullif(string_to_array(split_part(search, E'\n', 4), E'\t'), '{}'), search
    FROM new
    ON CONFLICT (contact_id) DO UPDATE
    SET (changed_at, is_person, has_phone, is_bounced, is_not_mailed, in_rep, in_newsletter,
         first_seen, last_seen, new_since, tag_keys, search, letters)
      = (excluded.changed_at, excluded.is_person, excluded.has_phone, excluded.is_bounced, excluded.is_not_mailed,
         excluded.in_rep, excluded.in_newsletter, excluded.first_seen, excluded.last_seen, excluded.new_since,
         excluded.tag_keys, excluded.search, excluded.letters)
"""
_WRITE_DATES = """
    UPDATE contact_index SET first_seen = new.first_seen, last_seen = new.last_seen, new_since = new.new_since
    FROM unnest($1::bigint[], $2::timestamptz[], $3::timestamptz[], $4::timestamptz[])
        AS new (id, first_seen, last_seen, new_since)
    WHERE contact_id = new.id AND contact_id = ANY($1)
"""

Groups = Mapping[int, list[AddressDetails]]  # by contact id


class Retired(NamedTuple):
    id: int
    status: str  # merged, removed or erased
    merged_into: int | None = None


async def derive(connection: Connection, contact_ids: Collection[int]) -> dict[int, Combined]:
    """Those that are active, with the evidence for each value."""
    groups, organizations = await load(connection, contact_ids)
    return combined(groups, organizations)


async def load(connection: Connection, contact_ids: Collection[int]) -> tuple[Groups, dict[str, Organization]]:
    """All their addresses, listed or not, and their organizations by domain."""
    groups = await _load(connection, contact_ids, {})
    domains = {details.domain for group in groups.values() for details in group if details.domain}
    return groups, await memberships.by_domain(connection, domains)


async def refresh(
    connection: Connection, contact_ids: Collection[int], now: datetime, in_hand: Groups | None = None
) -> None:
    """Derives these contacts again, and their colleagues if they must. An unchanged card keeps its `updated_at`.

    Those `in_hand` are just as they are stored, and are not read back."""
    waiting = sorted(contact_ids)
    renamed_in: dict[int, int] = {}  # for each organization, where the last batch that changed its name began
    again: set[int] = set()
    for start in range(0, len(waiting), AT_ONCE):
        renamed, covered = await _refresh(connection, waiting[start : start + AT_ONCE], now, in_hand or {})
        renamed_in |= dict.fromkeys(renamed, start)
        again |= covered
    if renamed_in:
        place = {contact_id: position for position, contact_id in enumerate(waiting)}
        members = await memberships.members(connection, renamed_in)
        again.update(member for member, of in members if place.get(member, -1) < renamed_in[of])
    if again:
        await refresh(connection, again, now)


async def refresh_addresses(connection: Connection, address_ids: Collection[int], now: datetime) -> None:
    if address_ids:
        await refresh(connection, await addresses.contacts_of(connection, address_ids), now)


async def _refresh(
    connection: Connection, contact_ids: list[int], now: datetime, in_hand: Groups
) -> tuple[set[int], set[int]]:
    """Returns the organizations that were renamed, and the contacts that a changed opt-out may cover."""
    groups = await _load(connection, contact_ids, in_hand)
    active = {number: listed(groups.get(number, ())) for number in contact_ids}
    organizations, renamed = await memberships.update(connection, active)
    contacts = combined(groups, organizations)
    await _write_cards(connection, contacts, organizations, now)
    covered = await _write_events(connection, groups)
    gone = [Retired(number, "removed") for number in contact_ids if number not in contacts]
    for number, group in groups.items():
        gone += (Retired(d.record.own_contact_id, "merged", number) for d in group if d.record.own_contact_id != number)
    await retire(connection, {retired.id: retired for retired in gone}.values(), now)
    return renamed, covered


async def retire(connection: Connection, gone: Collection[Retired], now: datetime) -> None:
    """Leaves of each contact only what the change feed needs."""
    if gone:
        await connection.execute(
            """
            WITH unlisted AS (DELETE FROM contact_index WHERE contact_id = ANY($1))
            UPDATE profiles
            SET status = new.status, merged_into = new.merged_into, card = NULL, name_key = NULL, updated_at = $4
            FROM unnest($1::bigint[], $2::text[], $3::bigint[]) AS new (id, status, merged_into)
            WHERE profiles.id = new.id AND profiles.status <> 'erased'
              AND (new.status <> 'removed' OR profiles.status = 'active' OR EXISTS (
                  SELECT FROM addresses WHERE contact_id = new.id
              ))
              AND (profiles.status, profiles.merged_into) IS DISTINCT FROM (new.status, new.merged_into)
            """,
            *zip(*gone, strict=True),
            await _change_time(connection, now),
        )


async def _load(connection: Connection, contact_ids: Collection[int], in_hand: Groups) -> Groups:
    groups = {number: in_hand[number] for number in contact_ids if number in in_hand}
    if missing := [number for number in contact_ids if number not in groups]:
        stored = await addresses.of_contacts(connection, missing)
        groups |= {number: list(map(details_of, group)) for number, group in stored.items()}
    await events.apply_opt_outs(connection, (details for group in groups.values() for details in group))
    return groups


def combined(groups: Groups, organizations: Mapping[str, Organization]) -> dict[int, Combined]:
    """Those that are active."""
    contacts = {}
    for number, group in groups.items():
        if addresses := listed(group):
            for details in addresses:
                if organization := organizations.get(details.domain or ""):
                    apply_organization(details, organization)
            contacts[number] = including_hidden(combine(addresses), group)
    return contacts


async def _write_cards(
    connection: Connection, contacts: Mapping[int, Combined], organizations: Mapping[str, Organization], now: datetime
) -> None:
    rows = await connection.fetch(
        """
        SELECT id, card, name_key, search, first_seen, last_seen, new_since
        FROM profiles, LATERAL (SELECT * FROM contact_index WHERE contact_id = id OFFSET 0) AS listed WHERE id = ANY($1)
        """,
        list(contacts),
    )
    stored = {row[0]: row[1:] for row in rows}
    everyone, time, redated = list(contacts.items()), None, []
    writing: asyncio.Task[str] | None = None
    try:
        for start in range(0, len(everyone), _CARDS_AT_ONCE):
            changed = []
            for number, contact in everyone[start : start + _CARDS_AT_ONCE]:
                card = card_of(contact)
                theirs = (organizations[details.domain] for details in contact.addresses if details.domain)
                search = search_text(card, (each.name for each in theirs if each.name != each.domain))
                key, dates, before = name_key(card), _dates_of(contact.addresses), stored.get(number, ())
                if (card, key, search) != before[:3]:
                    changed.append((number, as_json(card), key, search, letters_in(search), *dates))
                elif dates != before[3:]:
                    redated.append((number, *dates))
            if changed:
                if writing:
                    await writing
                time = time or await _change_time(connection, now)
                writing = asyncio.create_task(connection.execute(_WRITE_CARDS, *zip(*changed, strict=True), time))
                await asyncio.sleep(0)  # The statement leaves now, so PostgreSQL indexes while the next are made.
        if writing:
            await writing
    finally:
        if writing:
            writing.cancel()  # It has ended, unless this was cancelled.
    if redated:
        await connection.execute(_WRITE_DATES, *zip(*redated, strict=True))


def _dates_of(addresses: list[AddressDetails]) -> tuple[datetime | None, ...]:
    first = [date for details in addresses if (date := details.record.first_seen)]
    last = [date for details in addresses if (date := details.record.last_seen)]
    return min(first) if first else None, max(last) if last else None, new_since(addresses)


async def _write_events(connection: Connection, groups: Groups) -> set[int]:
    everyone = [details.record.id for group in groups.values() for details in group]
    new = [(number, event) for number, group in groups.items() for event in events_of(group)]
    return await events.replace(connection, everyone, new)


async def _change_time(connection: Connection, now: datetime) -> datetime:
    """Later than every earlier change, even if a clock is set back, so that a follower misses none."""
    time: datetime = await connection.fetchval(
        "SELECT greatest($1, max(updated_at) + interval '1 microsecond') FROM profiles", now
    )
    return time
