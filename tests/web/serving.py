from contextlib import asynccontextmanager

import httpx

from gmail_ingest.settings.values import Listen
from gmail_ingest.web import server
from gmail_ingest.web.app import create_app
from tests.support.ingestion import watch_over

TOKEN = "open sesame+&/"
PAGES = (
    *("/ingestion", "/ingestion/feeds", "/ingestion/health", "/admin/dlq"),
    *("/contacts", "/contacts/duplicates", "/messages"),
    *("/", "/organizations", "/publications", "/contacts/do-not-mail"),
)


@asynccontextmanager
async def serving(poller, token=TOKEN):
    with server.bind(Listen("127.0.0.1", 0)) as listener:
        async with (
            server.serving(create_app(poller, token, watch_over(poller)), listener),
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


async def add_user(client, name, role):
    """Returns the headers of that user's requests."""
    added = (await client.post("/api/users", json={"name": name, "role": role})).raise_for_status().json()
    return {"Authorization": f"Bearer {added['token']}"}
