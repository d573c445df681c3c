from contextlib import asynccontextmanager

import httpx

from gmail_ingest.health.watch import Watch
from gmail_ingest.web import server
from gmail_ingest.web.app import create_app

TOKEN = "open sesame+&/"
PAGES = (
    *("/ingestion", "/ingestion/feeds", "/ingestion/health", "/admin/dlq"),
    *("/contacts", "/contacts/duplicates", "/messages"),
)


@asynccontextmanager
async def serving(session, token=TOKEN):
    with server.bind(session.settings.admin_listen) as listener:
        async with (
            server.serving(create_app(session, token, Watch(session)), listener),
            httpx.AsyncClient(
                base_url=server.local_url(listener),
                headers={"Authorization": f"Bearer {token}"},
                trust_env=False,
                verify=False,
                timeout=30,
            ) as client,
        ):
            yield client


async def get(client, path, **parameters):
    return (await client.get(path, params=parameters or None)).raise_for_status().json()


async def every(client, path, **parameters):
    """The items of all pages."""
    page = await get(client, path, **parameters)
    rest = await every(client, path, **parameters | {"cursor": page["nextCursor"]}) if page["nextCursor"] else []
    return page["items"] + rest


async def contact_id(client, search):
    (contact,) = await every(client, "/api/contacts", q=search)
    return contact["id"]


def refusal(response):
    """The status and the code, having checked the one shape."""
    (error,) = response.json().values()
    assert (set(error), error["status"]) == ({"status", "code", "message"}, response.status_code)
    return error["status"], error["code"]
