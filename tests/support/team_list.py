"""A small list of people who differ in everything that a filter can ask about."""

from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.store.contacts import curation
from tests.support.curating import act, id_of
from tests.support.storing import claimed

_BY_HAND = {
    "fay@mailbox.example": {},
    "ann@house.example": {
        "name": ["Ann O'Brien"],
        "title": ["Press Secretary"],
        "organization": ["Office of Rep. Vale"],
        "phone": ["202 555 0101 work", "617 555 0102 mobile"],
        "tag": ["press", "VIP"],
    },
    "bob@mail.house.example": {
        "name": ["Bob | Stone"],
        "title": ["Communications Director"],
        "tag": ["VIP list", "press"],
        "do_not_mail": ["yes"],
    },
    "cyd@whitehouse.example": {
        "name": ["cyd Reyes"],
        "title": ["President, Express Mail"],
        "organization": ["Élan Partners"],
        "phone": ["+44 20 7946 0617"],
    },
    "emi@verlag.example": {"name": ["Émile Roth"], "title": ["Pressesprecher"], "phone": ["+49 30 23125000"]},
}


async def add_people(database):
    """Returns their ids by the first three letters of their addresses."""
    for email, values in _BY_HAND.items():
        await act(database, curation.add, email, ContactEdit({Field(name): texts for name, texts in values.items()}))
    await claimed(database, "dee@orchard.example", 1, name="Dee Marsh", title="Head of PR")
    await claimed(database, "dee@orchard.example", 2, bounced="5.1.1")
    await claimed(database, "hanako@minato.example", 3, name="山田 花子")
    return {
        email[:3]: await id_of(database, email) for email in (*_BY_HAND, "dee@orchard.example", "hanako@minato.example")
    }
