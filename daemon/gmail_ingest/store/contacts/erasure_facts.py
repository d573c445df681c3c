"""What is known of somebody who is about to be erased, and of those who resemble them."""

from collections.abc import Collection

from gmail_ingest.contacts.claims import Claim
from gmail_ingest.store.postgres.connection import Connection


async def main_key(connection: Connection, contact_id: int) -> str | None:
    """Of a hidden contact too."""
    key: str | None = await connection.fetchval(
        "SELECT key FROM addresses WHERE contact_id = $1 ORDER BY contact_id <> own_contact_id, key LIMIT 1", contact_id
    )
    return key


async def spare_claims(connection: Connection, address_ids: Collection[int]) -> list[Claim]:
    rows = await connection.fetch("SELECT claim FROM spare_evidence WHERE address_id = ANY($1)", list(address_ids))
    return [Claim(*row["claim"]) for row in rows]


async def with_name_keys(connection: Connection, name_keys: Collection[str]) -> list[int]:
    found: list[int] = await connection.fetchval(
        "SELECT ARRAY(SELECT id FROM profiles WHERE name_key = ANY($1))", list(name_keys)
    )
    return found


async def with_numbers(connection: Connection, numbers: Collection[str], besides: Collection[int]) -> list[int]:
    """Other contacts, hidden ones too, that mail or the team has given one of these. A few for each are enough."""
    found: list[int] = await connection.fetchval(
        """
        WITH holders AS (
            SELECT id, evidence::text AS said FROM addresses WHERE evidence::text LIKE ANY($1)
            UNION ALL SELECT address_id, typed::text FROM entries WHERE NOT undone AND typed::text LIKE ANY($1)
        )
        SELECT ARRAY(
            SELECT DISTINCT contact_id FROM unnest($1::text[]) AS pattern, LATERAL (
                SELECT contact_id FROM holders JOIN addresses USING (id)
                WHERE said LIKE pattern AND contact_id <> ALL($2) ORDER BY contact_id LIMIT 50
            ) AS few
        )
        """,
        *([f'%"{number}"%' for number in numbers], list(besides)),
    )
    return found
