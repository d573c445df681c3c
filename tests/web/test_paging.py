"""A later page whose rows have gone does not say that the whole list is empty."""

from gmail_ingest.store.contacts import hiding
from gmail_ingest.web.api.parameters import cursor_for
from tests.support.curating import act
from tests.support.news import add_a_week_of_news
from tests.support.storing import START
from tests.web.serving import contact_id, every, get


async def test_past_the_last_row_a_page_points_to_those_before(client, poller, database):
    await add_a_week_of_news(database)
    await poller.run_once()
    await act(database, hiding.hide, ["@junk.example"])
    kim, ola = await contact_id(client, "kim@"), await contact_id(client, "ola@")
    (await client.post("/api/contacts/distinct", json={"ids": [kim, ola]})).raise_for_status()
    oldest, last = cursor_for(START, 1), cursor_for("zzz", 1)
    acme = (await get(client, "/api/organizations", q="acme.example"))["items"][0]["id"]
    everybody = await every(client, "/api/contacts")
    all_but_one = await get(client, "/api/contacts", sort="-lastSeen", limit=len(everybody) - 1)
    for path, query in {
        "/": {"type": "added", "cursor": cursor_for(START, 1, "added")},
        "/contacts/do-not-mail": {"cursor": oldest},
        "/contacts/hidden": {"cursor": cursor_for("zzz", "team")},
        "/contacts/distinct": {"cursor": cursor_for(1)},
        f"/contacts/{kim}": {"cursor": oldest},
        "/organizations": {"sort": "name", "cursor": last},
        f"/organizations/{acme}": {"q": "pia", "cursor": all_but_one["nextCursor"]},
        "/publications": {"sort": "name", "cursor": last},
        "/messages": {"state": "processed", "cursor": cursor_for(START, 1, "")},
    }.items():
        assert "No more rows" in (await client.get(path, params=query)).raise_for_status().text, path
