"""The record of erasures, and removing an erased person's contact. Changes need a writing transaction."""

import json
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from gmail_ingest.contacts.claims import PASSED_ON, REPLY_TO, Authority
from gmail_ingest.contacts.domains import host_of, registered_domain
from gmail_ingest.contacts.erasure_marks import Marks
from gmail_ingest.contacts.hashing import address_hash, covering_hashes, text_hash
from gmail_ingest.store.contacts import addresses, erasure_rows, forgetting, hiding, memberships, profiles
from gmail_ingest.store.contacts.profiles import Retired
from gmail_ingest.store.postgres.connection import Connection


class Removals(NamedTuple):
    people: frozenset[Marks] = frozenset()
    fingerprints: frozenset[bytes] = frozenset()  # of forgotten messages

    def joined(self, other: "Removals") -> "Removals":
        return Removals(self.people | other.people, self.fingerprints | other.fingerprints)


async def erased_among(connection: Connection, keys: Collection[str]) -> set[str]:
    hashes = {key: covering_hashes(key) for key in keys}
    found = await connection.fetchval(
        "SELECT ARRAY(SELECT address_hash FROM erasures WHERE address_hash = ANY($1))",
        list(set().union(*hashes.values())),
    )
    return {key for key in keys if not hashes[key].isdisjoint(found)} if found else set()


async def count(connection: Connection) -> int:
    """It only ever rises, so it tells whether a list of erased people is out of date."""
    total: int = await connection.fetchval("SELECT count(*) FROM erased_people")
    return total


async def people(connection: Connection, *, only_unfinished: bool = False) -> tuple[Marks, ...]:
    rows = await connection.fetch(
        "SELECT marks FROM erased_people WHERE NOT ($1 AND finished) ORDER BY digest", only_unfinished
    )
    return tuple(Marks.load(row["marks"]) for row in rows)


async def begin(connection: Connection, person: Marks, keys: Collection[str], now: datetime) -> None:
    """Bars the person, and removes these addresses of theirs. Stored mail is still to be gone through."""
    await connection.execute(
        """
        WITH barred AS (INSERT INTO erasures SELECT unnest($3::bigint[]) ON CONFLICT DO NOTHING)
        INSERT INTO erased_people VALUES ($1, $2::text::jsonb, false)
        ON CONFLICT (digest) DO UPDATE SET finished = false
        """,
        *(_digest(person), json.dumps(person.stored()), list(person.addresses)),
    )
    rows = await connection.fetch(
        "SELECT id, contact_id, own_contact_id FROM addresses WHERE key = ANY($1)", list(keys)
    )
    await erasure_rows.clear_own_mail(connection, await authored(connection, person, keys), now)
    await hiding.forget_addresses(connection, keys)
    covered = await addresses.delete(connection, [row["id"] for row in rows])
    await profiles.retire(connection, [Retired(row["own_contact_id"], "erased") for row in rows], now)
    await profiles.refresh(connection, covered | {row["contact_id"] for row in rows}, now)
    await _drop_deserted_organizations(connection, {registered_domain(host_of(key)) for key in keys})


async def finish(connection: Connection, finished: Collection[Marks]) -> None:
    await connection.execute(
        "UPDATE erased_people SET finished = true WHERE digest = ANY($1)", list(map(_digest, finished))
    )


async def authored(connection: Connection, person: Marks, keys: Collection[str]) -> list[int]:
    """The messages that they wrote, also through a list or a form.

    A shared mailbox's newsletters are nobody's own, nor are those to which they only take the replies."""
    found: list[int] = await connection.fetchval(
        """
        SELECT ARRAY(
            SELECT message_id FROM addresses JOIN statements ON address_id = id JOIN claims USING (address_id, digest)
            WHERE key = ANY($1) AND NOT (
                source_id = 'newsletter'
                AND EXISTS (SELECT FROM jsonb_array_elements(said) AS c WHERE c ->> 0 = 'email' AND c ->> 5 = $5)
                AND NOT EXISTS (
                    SELECT FROM messages, jsonb_array_elements(said) AS c
                    WHERE messages.id = message_id AND c ->> 0 = 'name' AND strpos(sender_name, c ->> 1) > 0
                )
            ) AND EXISTS (
                SELECT FROM jsonb_array_elements(said) AS claim
                WHERE claim ->> 0 = 'email' AND (claim -> 3)::integer > $3 AND claim ->> 5 <> ALL($4)
            )
            GROUP BY message_id HAVING NOT bool_or(source_id = 'newsletter' AND key = ANY($2))
        )
        """,
        list(keys),
        [key for key in keys if address_hash(key) in person.shared_mailboxes],
        *(Authority.THIRD_PARTY, PASSED_ON, REPLY_TO),
    )
    return found


async def was_erased(connection: Connection, contact_id: int) -> bool:
    return bool(await connection.fetchval("SELECT status = 'erased' FROM profiles WHERE id = $1", contact_id))


async def removals(connection: Connection) -> Removals:
    forgotten = await connection.fetchval("SELECT ARRAY(SELECT fingerprint FROM messages WHERE state = 'forgotten')")
    return Removals(frozenset(await people(connection)), frozenset(forgotten))


async def repeat(connection: Connection, earlier: Removals, now: datetime) -> Removals:
    """Begins the erasures, and forgets the messages, that this database has not heard of. Returns those."""
    present = await removals(connection)
    missing = Removals(earlier.people - present.people, earlier.fingerprints - present.fingerprints)
    if missing.people:
        keys: dict[Marks, list[str]] = {person: [] for person in missing.people}
        owners = {value: person for person in missing.people for value in person.addresses}
        async for (key,) in connection.cursor(
            "SELECT key FROM addresses UNION SELECT pattern FROM hidden WHERE reason IN ('team', 'sent')", prefetch=5000
        ):
            if value := next((value for value in covering_hashes(key) if value in owners), None):
                keys[owners[value]].append(key)
        # A backup may hold a merge that was undone before the erasure, and its other half must stay.
        parted = await connection.fetch(
            """
            UPDATE addresses SET contact_id = own_contact_id, merged_via = NULL
            WHERE contact_id IN (SELECT contact_id FROM addresses WHERE key = ANY($1)) RETURNING contact_id
            """,
            [key for theirs in keys.values() for key in theirs],
        )
        await profiles.refresh(connection, [row["contact_id"] for row in parted], now)
        for person, theirs in keys.items():
            await begin(connection, person, theirs, now)
    if missing.fingerprints:
        await forgetting.keep_out(connection, list(missing.fingerprints), now)
    return missing


async def _drop_deserted_organizations(connection: Connection, domains: Collection[str]) -> None:
    """A domain that was theirs alone may be their name, so it goes even if the team has worked on it."""
    deserted = await connection.fetchval(
        "SELECT ARRAY(SELECT domain FROM organizations WHERE domain = ANY($1))", domains
    )
    for domain in deserted:
        joined_into = await connection.fetchval(
            """
            DELETE FROM organizations WHERE domain = $1
              AND NOT EXISTS (SELECT FROM memberships WHERE organization_id = organizations.id)
              AND NOT EXISTS (SELECT FROM organizations AS joined WHERE joined.joined_into = organizations.id)
              AND NOT EXISTS (SELECT FROM addresses WHERE key LIKE '%@' || $1 OR key LIKE '%.' || $1)
            RETURNING joined_into
            """,
            domain,
        )
        if joined_into:  # It was found by that domain too.
            await memberships.recount(connection, [joined_into])


def _digest(person: Marks) -> int:
    """Of an erasure from format 1, which is one address and no more, that address's hash."""
    if person == Marks(person.addresses) and len(person.addresses) == 1:
        return next(iter(person.addresses))
    return text_hash(json.dumps(person.stored()))
