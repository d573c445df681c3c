"""An opt-out covers its mailbox, with or without a plus tag."""

from itertools import permutations

import pytest

from gmail_ingest.store.overview import do_not_mail
from tests.support.curating import edit, forget
from tests.support.exporting import bring
from tests.support.storing import all_contacts, claimed

PLAIN, PRESS, EVENTS = "tia@acme.example", "tia+press@acme.example", "tia+events@acme.example"


async def not_mailed(database):
    async with database.reading() as connection:
        barred = {item.email for item in await do_not_mail.page(connection, do_not_mail.BarringFilter(), None, 9)}
    assert barred == {email for email, contact in (await all_contacts(database)).items() if contact["doNotMail"]}
    return barred


@pytest.mark.parametrize(("asker", "other"), list(permutations((PLAIN, PRESS))))
async def test_an_opt_out_covers_earlier_and_later_addresses_for_as_long_as_it_holds(database, asker, other):
    await claimed(database, other)
    await claimed(database, "tia@globex.example")
    request = await claimed(database, asker, 1, opted_out="yes")
    await bring(database, f"Email\n{EVENTS}\n")
    assert await not_mailed(database) == {PLAIN, PRESS, EVENTS}
    await edit(database, EVENTS, do_not_mail=[])
    assert await not_mailed(database) == {PLAIN, PRESS}
    await forget(database, request)
    assert await not_mailed(database) == set()


async def test_the_teams_mark_covers_tags_but_one_on_a_tag_covers_no_more(database):
    await bring(database, f"Email,Status\n{PLAIN},subscribed\n{PRESS},unsubscribed\n{EVENTS},subscribed\n")
    assert await not_mailed(database) == {PRESS}
    await edit(database, PLAIN, do_not_mail=["yes"])
    assert await not_mailed(database) == {PLAIN, PRESS, EVENTS}
    await edit(database, PLAIN, do_not_mail=[])
    assert await not_mailed(database) == {PRESS}
