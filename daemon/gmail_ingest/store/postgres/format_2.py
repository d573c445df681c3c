"""The part of the upgrade to stored format 2 that SQL cannot do."""

from gmail_ingest.contacts.domains import organization_domain
from gmail_ingest.store.postgres.connection import Connection


async def prepare(connection: Connection) -> None:
    hosts = await connection.fetchval("SELECT ARRAY(SELECT DISTINCT split_part(email, '@', -1) FROM contacts)")
    await connection.execute("CREATE TEMPORARY TABLE host_domains (host text PRIMARY KEY, domain text) ON COMMIT DROP")
    await connection.execute(
        "INSERT INTO host_domains SELECT * FROM unnest($1::text[], $2::text[])",
        *(hosts, list(map(organization_domain, hosts))),
    )
