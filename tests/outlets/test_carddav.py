"""CardDAV with vdirsyncer, and with the requests that iOS, Thunderbird and DAVx5 are known to send."""

import asyncio
import sys
from pathlib import Path

import pytest
import vobject
from defusedxml import ElementTree

from gmail_ingest.outlets.carddav import answers
from gmail_ingest.store.contacts import hiding, saved_lists
from gmail_ingest.store.contacts.contact_filter import ContactFilter
from tests.support.curating import act, actor, edit
from tests.support.storing import claimed
from tests.support.team_list import add_people
from tests.web.serving import add_user, refusal

NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:carddav", "cs": "http://calendarserver.org/ns/"}
DECLARED = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMES.items()) + ' xmlns:me="http://me.example/ns/"'
EVERYONE = "/carddav/everyone/"


@pytest.fixture
async def dav(client, database, monkeypatch):
    """A viewer's phone. There are seven contacts, and the list has Ann and Bob."""
    monkeypatch.setattr(answers, "_CARDS_AT_ONCE", 3)
    await add_people(database)
    await save_list(database, tags=("press",))
    client.token = (await add_user(client, "vi", "viewer"))["Authorization"].split()[1]
    del client.headers["Authorization"]
    client.auth = ("vi", client.token)
    return client


async def save_list(database, **wanted):
    async with database.writing() as connection:
        await saved_lists.save(connection, "Press & <TV>", ContactFilter(**wanted), actor(), overwrite=True)


async def ask(dav, method, path, root, properties, more="", depth=0):
    """By href, the properties that were found, or else the status."""
    asked = "".join(f"<{name}/>" for name in properties.split())
    body = f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} {DECLARED}><d:prop>{asked}</d:prop>{more}</{root}>'
    response = await dav.request(method, path, content=body, headers={"Depth": str(depth), "Content-Type": "text/xml"})
    assert (response.status_code, response.headers["content-type"]) == (207, "application/xml; charset=utf-8")
    found = {}
    for item in ElementTree.fromstring(response.content):
        status = item.findtext("d:status", None, NAMES)
        assert status or len(item.findall("d:propstat/d:prop/*", NAMES)) == len(properties.split())
        good = item.findall("d:propstat[d:status='HTTP/1.1 200 OK']/d:prop/*", NAMES)
        found[item.findtext("d:href", None, NAMES)] = status or {p.tag.partition("}")[2]: p for p in good}
    return found


async def propfind(dav, path, properties, depth=0):
    return await ask(dav, "PROPFIND", path, "d:propfind", properties, depth=depth)


async def multiget(dav, book, hrefs):
    named = "".join(f"<d:href>{href}</d:href>" for href in hrefs)
    return await ask(dav, "REPORT", book, "c:addressbook-multiget", "d:getetag c:address-data", named, 1)


async def link(dav, path, name):
    (found,) = (await propfind(dav, path, name)).values()
    return found[name.partition(":")[2]].findtext("d:href", None, NAMES)


def inside(element):
    return {child.tag.partition("}")[2] for child in element.iter()}


async def cards_of(dav, book):
    listed = await propfind(dav, book, "d:resourcetype d:getetag cs:getctag", 1)
    return {
        href: found["getetag"].text
        for href, found in listed.items()
        if "collection" not in inside(found["resourcetype"])
    }


async def tags(dav):
    books = await propfind(dav, "/carddav/", "cs:getctag", 1)
    return [found["getctag"].text for found in books.values() if found]


async def test_as_ios_asks(dav):
    for path in ("/.well-known/carddav", "/"):
        challenge = await dav.request("PROPFIND", path, auth=None)
        assert (challenge.status_code, challenge.headers["www-authenticate"][:26]) == (
            401,
            'Basic realm="gmail-ingest"',
        )
        principal = await link(dav, path, "d:current-user-principal")
    assert "addressbook" in (await dav.options(principal)).headers["dav"]
    home = await link(dav, principal, "c:addressbook-home-set")
    wanted = "d:resourcetype d:displayname d:current-user-privilege-set d:supported-report-set d:sync-token me:bulk"
    books = {
        h: b for h, b in (await propfind(dav, home, wanted, 1)).items() if "addressbook" in inside(b["resourcetype"])
    }
    assert [book["displayname"].text for book in books.values()] == ["Everyone", "Press & <TV>"]
    for (href, book), size in zip(books.items(), (7, 2), strict=True):
        assert not any("write" in name or name == "all" for name in inside(book["current-user-privilege-set"]))
        assert "sync-collection" not in inside(book["supported-report-set"])
        assert set((await propfind(dav, href, "cs:getctag d:sync-token"))[href]) == {"getctag"}
        assert len(await multiget(dav, href, await cards_of(dav, href))) == size


async def test_as_thunderbird_asks(dav):
    home = await link(dav, await link(dav, "/carddav", "d:current-user-principal"), "c:addressbook-home-set")
    assert EVERYONE in await propfind(dav, home, "d:resourcetype d:displayname d:current-user-privilege-set", 1)
    listed = await cards_of(dav, EVERYONE)
    for href, card in (await multiget(dav, EVERYONE, listed)).items():
        alone = await dav.get(href)
        assert card["getetag"].text == listed[href] == alone.headers["etag"]
        assert card["address-data"].text == alone.text
        assert href == f"{EVERYONE}{vobject.readOne(alone.text).uid.value}.vcf"
        assert (await dav.get(href, headers={"If-None-Match": listed[href]})).status_code == 304


async def test_as_davx5_asks(dav):
    assert "addressbook" in (await dav.options("/")).headers["dav"].split(", ")
    assert (await dav.get("/.well-known/carddav")).headers["location"] == "/carddav/"
    wanted = "c:max-resource-size c:supported-address-data d:supported-report-set cs:getctag d:sync-token"
    book = (await propfind(dav, EVERYONE.rstrip("/"), wanted))[EVERYONE]
    assert book["supported-address-data"][0].attrib == {"content-type": "text/vcard", "version": "3.0"}
    assert "addressbook-multiget" in inside(book["supported-report-set"])
    href = f"https://contacts.example{next(iter(await cards_of(dav, EVERYONE)))}"
    assert "BEGIN:VCARD" in (await multiget(dav, EVERYONE, [href]))[href]["address-data"].text
    unoffered = await dav.request("REPORT", EVERYONE, content='<sync-collection xmlns="DAV:"/>')
    assert (unoffered.status_code, "supported-report" in inside(ElementTree.fromstring(unoffered.content))) == (
        403,
        True,
    )
    assert "getctag" in (await dav.request("PROPFIND", EVERYONE)).text


async def test_a_tag_changes_with_its_book_alone(dav, database):
    async def changed():
        before[:], last = await tags(dav), list(before)
        return [old != new for old, new in zip(last, before, strict=True)]

    before, cards = await tags(dav), await cards_of(dav, EVERYONE)
    await claimed(database, "hanako@minato.example", 9, name="山田 花子")
    assert await changed() == [False, False]
    await edit(database, "cyd@whitehouse.example", title=["Chair"])
    assert await changed() == [True, False]
    after = await cards_of(dav, EVERYONE)
    assert (after.keys(), len(after.items() - cards.items())) == (cards.keys(), 1)
    await act(database, hiding.hide, ["ann@house.example"])
    assert await changed() == [True, True]
    async with database.reading() as connection:
        await save_list(database, last_seen_since=await connection.fetchval("SELECT max(last_seen) FROM contacts"))
    assert await changed() == [False, True]
    await claimed(database, "dee@orchard.example", 10, bounced="5.1.1")
    assert (await changed())[1]


async def test_a_book_serves_its_own_cards_alone(dav, program):
    everyone, book = list(await cards_of(dav, EVERYONE)), list(await propfind(dav, "/carddav/", "d:displayname", 1))[2]
    asked = [href.replace(EVERYONE, book) for href in everyone] + [everyone[1], "/api/contacts", f"{book}x.vcf", ""]
    assert sum(card != "HTTP/1.1 404 Not Found" for card in (await multiget(dav, book, asked)).values()) == 2
    program.run("contacts", "erase", "--yes", "fay@mailbox.example")
    for path in (asked[2 + 1], everyone[0], everyone[1].replace(".vcf", "0.vcf"), "/carddav/list-9/", f"{book}a/b"):
        assert refusal(await dav.get(path)) == (404, "not_found")


async def test_searching(dav):
    async def found(tests, limit="", combined="anyof"):
        more = f'<c:filter test="{combined}">{tests}</c:filter>{limit}'
        cards = await ask(dav, "REPORT", EVERYONE, "c:addressbook-query", "c:address-data", more, 1)
        return [
            c if isinstance(c, str) else vobject.readOne(c["address-data"].text).email.value[:3] for c in cards.values()
        ]

    def text(name, value, attributes=""):
        return f'<c:prop-filter name="{name}"><c:text-match {attributes}>{value}</c:text-match></c:prop-filter>'

    assert len(await found("")) == 7
    assert await found(text("FN", "éMILE") + text("EMAIL", "ann", 'match-type="starts-with"')) == ["ann", "emi"]
    no_phone = '<c:prop-filter name="TEL"><c:is-not-defined/></c:prop-filter>'
    assert await found(text("EMAIL", "house") + no_phone, combined="allof") == ["bob"]
    cut = await found(text("EMAIL", "house"), "<c:limit><c:nresults>2</c:nresults></c:limit>")
    assert cut == ["ann", "bob", "HTTP/1.1 507 Insufficient Storage"]


async def test_writes_are_refused(dav):
    card, before = next(iter(await cards_of(dav, EVERYONE))), await tags(dav)
    for method in ("PUT", "DELETE", "POST", "PROPPATCH", "MKCOL", "MOVE", "COPY", "LOCK"):
        for path in (card, EVERYONE, f"{EVERYONE}new.vcf", "/carddav/new/"):
            response = await dav.request(method, path, content=b"BEGIN:VCARD\r\nPHOTO:" + b"\xff" * 100_000)
            assert response.status_code == 403
            assert "need-privileges" in inside(ElementTree.fromstring(response.content))
    assert await tags(dav) == before


async def test_xml_has_limits(dav):
    def propfind_of(content):
        return f'<propfind xmlns="DAV:">{content}</propfind>'

    for body, status in (
        ('<!DOCTYPE p [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>' + propfind_of("&b;"), 400),
        ('<!DOCTYPE p SYSTEM "nothing.dtd">' + propfind_of(""), 400),
        (propfind_of("<a>" * 17 + "</a>" * 17), 400),
        (propfind_of("<a/>" * 400), 413),
        (propfind_of("<a " + " ".join(f'b{n}=""' for n in range(20_000)) + "/>"), 413),
        (propfind_of("<href/>" * 100_001), 413),
        (propfind_of("<prop>"), 400),
        ('<?xml version="1.0" encoding="none"?>' + propfind_of(""), 400),
        ("<other/>", 400),
        (" " * 10_000_001, 413),
    ):
        assert refusal(await dav.request("PROPFIND", EVERYONE, content=body))[0] == status, body[:60]
    odd = propfind_of('<prop><getetag/><a xmlns=""/><b xmlns="x&quot;&lt;"/></prop>')
    for body in (b"\n<?xml version='1.0'?>" + odd.encode(), odd.encode("utf-8-sig"), odd.encode("utf-16")):
        answer = ElementTree.fromstring((await dav.request("PROPFIND", EVERYONE, content=body)).content)
        assert {"a", '{x"<}b', "{DAV:}getetag"} <= {element.tag for element in answer.iter()}


async def test_vdirsyncer_keeps_a_copy(dav, database, tmp_path):
    (settings := tmp_path / "vdirsyncer.ini").write_text(
        f"""
        [general]
        status_path = "{tmp_path}/status"
        [pair team]
        a = "here"
        b = "there"
        collections = ["everyone", "list-1"]
        [storage here]
        type = "filesystem"
        path = "{tmp_path}/books"
        fileext = ".vcf"
        [storage there]
        type = "carddav"
        url = "{dav.base_url}"
        username = "vi"
        password = "{dav.token}"
        read_only = true
        """.replace("\n        ", "\n")
    )
    for book in ("everyone", "list-1"):
        (tmp_path / "books" / book).mkdir(parents=True)

    async def run(command):
        program = Path(sys.executable).with_name("vdirsyncer")
        process = await asyncio.create_subprocess_exec(program, "-c", settings, command, env={})
        assert await process.wait() == 0

    def names(book):
        return {vobject.readOne(file.read_text()).fn.value for file in (tmp_path / "books" / book).glob("*.vcf")}

    await run("discover")
    await run("sync")
    assert (len(names("everyone")), names("list-1")) == (7, {"Ann O'Brien", "Bob | Stone"})
    await edit(database, "ann@house.example", name=["Ann Ödegård"])
    await act(database, hiding.hide, ["bob@mail.house.example"])
    await run("sync")
    assert (len(names("everyone")), names("list-1")) == (6, {"Ann Ödegård"})
