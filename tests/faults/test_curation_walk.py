"""Whatever the team does, in whatever order, the list is what its claims and entries give, and a follower keeps up.

Each seed is a random walk. A failure prints the steps that it took.
"""

import random
from contextlib import suppress

import pytest

from gmail_ingest.base import clock
from gmail_ingest.base.clock import UNDATED
from gmail_ingest.base.errors import Conflict, Invalid, Unknown
from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.store.contacts import contacts, curation, hiding, organizations, profiles, unclaimed
from tests.support import curating
from tests.support.curating import act
from tests.support.erasing import erasure_of
from tests.support.letters import letter, signed
from tests.support.soak import SOAK
from tests.support.storing import all_contacts, tables_holding, take_in

SEEDS, STEPS = (range(60), 300) if SOAK else (range(3), 150)
DOMAINS = ("acme.example", "globex.example", "harbor.example")
ADDRESSES = [f"kim{number}@{domain}" for number in range(3) for domain in DOMAINS]
DERIVED = ("memberships", "employer_names", "events", "contact_index", "organizations", "addresses", "profiles")


class TeamWalk:
    def __init__(self, seed, environment, database, sql):
        self.environment, self.erased = environment, set()
        self.chance, self.database, self.sql = random.Random(seed), database, sql
        self.mail, self.changes = [], []
        self.copy, self.checkpoint = {}, (UNDATED, 0)

    async def step(self):
        weights = {
            self.arrive: 30,
            self.bounce: 3,
            self.edit: 18,
            self.add: 3,
            self.merge: 8,
            self.unmerge: 8,
            self.hide: 3,
            self.unhide: 6,
            self.forget: 10,
            self.undo: 8,
            self.erase: 1.5,
            self.organize: 5,
        }
        (action,) = self.chance.choices(list(weights), list(weights.values()))
        email, other = self.chance.sample(ADDRESSES, 2)
        print(action.__name__, email, other)
        with suppress(Conflict, Invalid, Unknown):
            if change := await action(email, other):
                self.changes.append(change)
        await self.follow()

    async def arrive(self, email, _):
        chance = self.chance
        raw = signed(
            chance.choice(["Press Secretary", "Policy Director"]),
            chance.choice(["Acme Corporation", "Globex Inc.", ""]),
            f"{chance.choice(['Office', 'Mobile'])}: (202) 555-01{chance.randrange(10, 14)}",
            sender=f"Kim Lee <{email}>",
            subject=f"Number {chance.random()}",
            authenticated=chance.random() < 0.3,
        )
        self.mail.append(await take_in(self.database, raw, chance.randrange(20), source=chance.choice(list(Source))))

    async def bounce(self, email, _):
        raw = letter(
            "mailer-daemon@mail.example",
            "550 5.1.1 user unknown",
            f"Failure {self.chance.random()}",
            x_failed_recipients=email,
        )
        self.mail.append(await take_in(self.database, raw, self.chance.randrange(20)))

    async def edit(self, email, other):
        values = {
            "phone": [None, [], ["202 555 0177"], ["202 555 0110", "202 555 0188 home"]],
            "title": [None, [], ["Editor"]],
            "organization": [None, ["Initech"]],
            "tag": [[], ["press"], ["press", "vip"]],
            "note": [[], ["Call first"]],
            "do_not_mail": [[], ["yes"]],
            "main": [[other]],
        }
        field = self.chance.choice(list(values))
        return await curating.edit(self.database, email, **{field: self.chance.choice(values[field])})

    async def add(self, email, _):
        return (await act(self.database, curation.add, email, ContactEdit({Field.NAME: ["K. Lee"]})))[1]

    async def merge(self, email, other):
        before = await self.by_id()
        change = await curating.merge(self.database, email, other)
        if self.chance.random() < 0.5:
            return change
        await curating.undo(self.database, change)
        assert await self.by_id() == before
        return None

    async def unmerge(self, email, _):
        await curating.unmerge(self.database, email)

    async def hide(self, email, _):
        return (await act(self.database, hiding.hide, [self.chance.choice([email, email[4:]])])).change_id

    async def unhide(self, *_):
        if patterns := await self.sql.fetch("SELECT pattern FROM hidden ORDER BY 1"):
            await act(self.database, hiding.unhide, self.chance.choice(patterns)[0])

    async def forget(self, *_):
        if self.mail:
            await curating.forget(self.database, self.mail.pop(self.chance.randrange(len(self.mail))))

    async def erase(self, email, _):
        before = await self.by_id()
        erasure = erasure_of(self.environment, self.database, email)
        shown = await erasure.preview()
        assert await self.by_id() == before
        assert await erasure.carry_out("ana", shown.token) == shown
        self.erased.update(shown.addresses)
        staying = {number: (c["name"], c["phones"]) for number, c in before.items() if c["email"] not in self.erased}
        assert {number: (c["name"], c["phones"]) for number, c in (await self.by_id()).items()} == staying

    async def undo(self, *_):
        if self.changes:
            await curating.undo(self.database, self.changes.pop(self.chance.randrange(len(self.changes))))

    async def organize(self, email, other):
        query = "SELECT id FROM organizations WHERE domain = $1"
        one, two = [await self.sql.fetchval(query, address[5:]) or 0 for address in (email, other)]
        choices = [(organizations.rename, one, "Renamed"), (organizations.rename, one, None)]
        await act(
            self.database,
            *self.chance.choice([*choices, (organizations.join, one, two), (organizations.split, email[5:])]),
        )

    async def follow(self):
        async with self.database.reading() as connection:
            for change in await contacts.changes(connection, self.checkpoint, 1000):
                self.copy[change.id], self.checkpoint = change.contact, (change.updated_at, change.id)

    async def by_id(self):
        return {contact["id"]: steady(contact) for contact in (await all_contacts(self.database)).values()}

    async def derived(self):
        return {table: sorted(map(str, await self.sql.fetch(f"SELECT * FROM {table}"))) for table in DERIVED}


def steady(contact):
    return contact | dict.fromkeys(("firstSeen", "lastSeen", "updatedAt"))


@pytest.mark.parametrize("seed", SEEDS)
async def test_the_list_stays_a_function_of_claims_and_entries(seed, environment, database, sql):
    walk = TeamWalk(seed, environment, database, sql)
    for step in range(STEPS):
        await walk.step()
        if step % 10 == 9:
            assert {number: steady(contact) for number, contact in walk.copy.items() if contact} == await walk.by_id()
            assert [email for email in walk.erased if await tables_holding(sql, email)] == []
            before = await walk.derived()
            async with database.writing() as connection:
                await unclaimed.rebuild(
                    connection, [row[0] for row in await sql.fetch("SELECT id FROM addresses")], clock.now()
                )
                await profiles.refresh(
                    connection, [row[0] for row in await sql.fetch("SELECT id FROM profiles")], clock.now()
                )
            assert await walk.derived() == before
            totals = "SELECT organization_id, stated, {} FROM {} GROUP BY 1, 2 ORDER BY 1, 2"
            assert await sql.fetch(totals.format("sum(contacts) AS n", "employer_names")) == await sql.fetch(
                totals.format("count(*) AS n", "memberships")
            )
    listed = await walk.by_id()
    await curating.read_again(database)
    assert await walk.by_id() == listed
