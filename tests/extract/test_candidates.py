"""Names, titles and organizations as scored candidates."""

import re
from pathlib import Path

import pytest

import gmail_ingest.extract
from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Field
from gmail_ingest.extract.fields.cues import WEIGHTS, recorded_decisions
from tests.extract.letters import KIM, OPENING, all_claims, contacts, letter, organization, person, signed


@pytest.mark.parametrize(
    ("title", "employer"),
    [
        ("Registered Nurse", "Eastfold General Hospital"),
        ("Email Marketing Manager", "Zentora"),
        ("Social Worker", "Harbor Charities of Boston"),
        ("Technical Officer", "World Health Organization (WHO)"),
        ("Political Director", "SEIU Local 1199"),
        ("Organizer", "1199SEIU United Healthcare Workers East"),
        ("Communications Director", "U.S. Rep. Dana Orr (D-OR)"),
        ("Counsel", "Senate Committee on Health, Education, Labor, and Pensions"),
        ("Public Information Officer", "Eastfold Police Department"),
        ("President", "Maine AFL-CIO"),
        ("Counsel", "House Committee on Rules"),
        ("Legislative Fellow", "Dana Orr, Member of Congress"),
        ("Partner", "Orr & Pike, P.C."),
        ("Director", "United Way of Eastfold County"),
        ("News Editor", "WXYZ-TV"),
        ("Owner", "Kim's Bakery"),
        ("Community Organizer", "Mend the Road New York"),
        ("Treasurer", "Friends of Dana Orr"),
        ("Designer", "zentora"),
        ("Founder", "acme"),
        ("Sales Manager", "Ningbo Harbor Co,.Ltd"),
        ("Sales Manager", "NINGBO HARBOR CO.,LTD"),
        ("Senior Sales Engineering", "Zentora d.o.o."),
        ("Coordinatrice", "Association Lumière"),
        ("Senior researcher", "zentora-Gent university"),
    ],
)
def test_a_title_above_its_employer(title, employer):
    assert signed(f"Best,\nKim Lee\n{title}\n{employer}") == person("Kim Lee", title=title, organization=employer)


@pytest.mark.parametrize(
    "other",
    [
        "Aerospace and Defense",
        "World Trade Center",
        "Houston",
        "Greater Boston",
        "Telephone",
        "Office",
        "Cloud Platform Team",
        "Butler Hall",
        "QXB",
        "Proud member of the Guild",
        "Book a meeting with me",
    ],
)
def test_what_stands_where_an_employer_does(other):
    assert "organization" not in signed(f"Kim Lee\nAnalyst\n{other}\n202-555-0143")
    assert signed(f"Kim Lee\nAnalyst\n{other}\nAcme\n202-555-0143")["organization"] == "Acme"


@pytest.mark.parametrize(
    ("lines", "title", "employer"),
    [
        ("Chief of Staff to Senator Dana Orr", "Chief of Staff", "Senator Dana Orr"),
        ("Fellow of IEEE\nMaster Inventor\nAcme", "Master Inventor", "Acme"),
        ("Engineer\nAcme Cloud Platform Core Services Team", "Engineer", "Acme"),
        ("Lecturer\nFellow of Elm College\nUniversity of Eastfold", "Lecturer", "University of Eastfold"),
        ("Reporter covering Congress\nZentora", "Reporter covering Congress", "Zentora"),
        ("Engineer\nWireless Division\nZentora | Smart Sensing & Cyber Defence", "Engineer", "Zentora"),
        ("Director\n202-555-0143\nQUALITY WIDGET MANUFACTURE", "Director", None),
    ],
)
def test_the_block_is_read_as_a_whole(lines, title, employer):
    contact = signed(f"Kim Lee\n{lines}")
    assert (contact.get("title"), contact.get("organization")) == (title, employer)


@pytest.mark.parametrize(
    ("display", "name"),
    [
        *((name, name) for name in ("Dean Smith", "Tanisha Dean", "Deshawn House", "Minh To", "Elliot Bank")),
        ("Kim & Dana Lee", "Kim & Dana Lee"),
        ("Thu Ha DO", "Thu Ha Do"),
        ("Kim Lee FRICS", "Kim Lee"),
        ("Dana Orr MCIOB", "Dana Orr"),
        ("MARIA DE LOS SANTOS DEL RIO", "Maria de los Santos del Rio"),
        ("JOHN MCORR", "John McOrr"),
        ('"The Honorable Dana B. Orr, JD"', "Dana B. Orr"),
        ('"Lee, Kim A Maj USAF AFMC (USA)"', "Kim A Lee"),
        ('"Lee, Kim CTR USN NAVSEA (US)"', "Kim Lee"),
        ('"Lee, Kim@DMV"', "Kim Lee"),
        ('"Press: Kim Lee"', "Kim Lee"),
    ],
)
def test_one_listed_word_does_not_veto_a_name(display, name):
    assert contacts(letter(sender=f"{display} <x1@acme.example>")) == {"x1@acme.example": person(name)}


@pytest.mark.parametrize("display", ["Harbor Trust", "Acme Front Desk", "Zentora Inc.", "Acme Sales Team"])
def test_a_body_is_no_person(display):
    assert contacts(letter(sender=f"{display} <x1@acme.example>")) == {"x1@acme.example": organization(display)}


@pytest.mark.parametrize("display", ["Acme | Kim Lee", "Acme - Kim Lee", "Kim Lee - Acme", "Acme⎥Kim Lee"])
def test_a_brand_beside_the_name(display):
    assert signed("Bye", f"{display} <kl@acme.example>") == person("Kim Lee", organization="Acme")


@pytest.mark.parametrize(
    "sender",
    [
        "KL <kl@acme.example>",
        "K. Lee <klee@acme.example>",
        "Kim L <k1@acme.example>",
        "kimbo77 <kimbo77@acme.example>",
        "xx_tiger <klee@acme.example>",
        "darkstar <ds@acme.example>",
        "Kim_Zentora <kim@acme.example>",
        "Zentora Kayaks <kl@zentora-kayaks.example>",
    ],
)
def test_the_signature_beats_a_handle_initials_or_a_brand(sender):
    contact = signed("Best,\nKim Lee\nEditor", sender)
    assert (contact["kind"], contact["name"], contact["title"]) == ("person", "Kim Lee", "Editor")


@pytest.mark.parametrize("closing", ["Zentora Commodity Futures, Inc.", "EXPO Secretariat"])
def test_a_body_that_signs_is_not_the_authors_name(closing):
    assert "name" not in signed(f"Regards,\n{closing}", "expo@acme.example")


@pytest.mark.parametrize(
    ("sender", "signature", "expected"),
    [
        (
            "山田太郎 <yamada@sakura.example>",
            "━━━━━━\n株式会社さくら商事\n営業部　部長　山田 太郎\nTEL：03-5550-0143　FAX：03-5550-0144\n━━━━━━",
            person(
                "山田太郎",
                title="営業部 部長",
                organization="株式会社さくら商事",
                phone=["+81355500143"],
                fax=["+81355500144"],
            ),
        ),
        (
            "Taro Yamada <yamada@sakura.example>",
            "株式会社さくら商事 広報部\n山田 太郎\nTEL 03-5550-0143\nyamada@sakura.example",
            person("Taro Yamada", organization="株式会社さくら商事", phone=["+81355500143"]),
        ),
        (
            "xm@gangwan.example",
            "————————\n李小明|研发工程师\n宁波港湾科技有限公司\n邮箱：xm@gangwan.example",
            person("李小明", title="研发工程师", organization="宁波港湾科技有限公司"),
        ),
        (
            "李小明 <xm@gangwan.example>",
            "李小明 | 销售经理\n宁波港湾包装有限公司\n手机：13855500143",
            person("李小明", title="销售经理", organization="宁波港湾包装有限公司", phone=["+8613855500143"]),
        ),
    ],
)
def test_japanese_and_chinese_signatures(sender, signature, expected):
    assert signed(signature, sender) == expected


@pytest.mark.parametrize(
    ("opening", "title", "employer"),
    [
        ("This is Kim from Zentora Kayaks Ltd and we make boats.", None, "Zentora Kayaks Ltd"),
        ("My name is Kim Lee, a reporter with the Harbor Gazette.", "reporter", "Harbor Gazette"),
        ("This is Dana from Zentora Kayaks Ltd, they said.", None, None),
        ("I am Kim from Houston.", None, None),
    ],
)
def test_introductions(opening, title, employer):
    contact = contacts(letter(opening))[KIM]
    assert (contact.get("title"), contact.get("organization")) == (title, employer)


def phones(line):
    claims = all_claims(letter(f"{OPENING}Kim Lee\n{line}"))
    return [(claim.value, claim.extension) for claim in claims if claim.field is Field.PHONE]


@pytest.mark.parametrize(
    ("line", "number", "extension"),
    [
        ("(202) 555-0143 ext. 214", "+12025550143", "214"),
        ("202.555.0143 x7 (office)", "+12025550143", "7"),
        ("202-555-0143, extension 03", "+12025550143", "03"),
        ("Tel: +886-2-2555-0143 #214", "+886225550143", "214"),
        ("Tel : 886-2-2555-0143 ext:8857", "+886225550143", "8857"),
        ("Tel: (+886) 2 2555 0143", "+886225550143", ""),
        ("(44) 2079460143", "+442079460143", ""),
        ("Mobile: 138 5550 0143", "+8613855500143", ""),
        ("Shenzhen, China\nMobile: 13855500143", "+8613855500143", ""),
        ("WhatsApp/WeChat: 008613855500143", "+8613855500143", ""),
        ("Tel: + 86, 21-55550143-7363", "+862155550143", "7363"),
        ("London: 020 7946 0143", "+442079460143", ""),
        ("Phone/Fax: +49 30 23125 143/-144", "+493023125143", ""),
        ("Tel：+86 574 8555 0143　Fax：+86 574 8555 0144", "+8657485550143", ""),
    ],
)
def test_phones_and_their_extensions(line, number, extension):
    assert phones(line) == [(number, extension)]


@pytest.mark.parametrize(
    "line",
    [
        "10115 Berlin\nUrlaub: 03.08.-21.08.2027",
        "10115 Berlin\nAbwesend 03.08. - 21.08.",
        "75011 Paris\nCongés : 01/08-21/08/2027",
        "[image: fax icon] | 202-555-0144",
        "Away: 12/20/2026 - 01/04/2027",
        "Mobile: 13855500143",  # As likely Chinese as American, with nothing to say which.
    ],
)
def test_digits_that_are_no_certain_phone(line):
    assert phones(line) == []


@pytest.mark.parametrize("source", Source)
def test_every_claim_names_its_rule(source):
    text = (
        "Media contact: Dana Orr, Editor, dana@acme.example, 202-555-0199\n\nBest,\nKim Lee\nEditor\nAcme\n"
        "12 Harbor Street\nPortland, ME 04101\n202-555-0143\nwww.acme.example\nx: @kim_example\n© 2026 Acme Inc."
    )
    claims = all_claims(letter(text), source)
    assert len({claim.field for claim in claims}) >= 9
    assert [claim for claim in claims if not claim.rule] == []


def test_each_cue_of_the_table_is_used():
    code = "".join(path.read_text() for path in Path(gmail_ingest.extract.__file__).parent.rglob("*.py"))
    cues = {cue for table in WEIGHTS.values() for cue in table} - {"needs"}
    assert {cue for cue in cues if not re.search(rf"\b{cue}=", code)} == set()


def test_explain_shows_rules_lines_and_scores(program, tmp_path):
    (tmp_path / "a.eml").write_bytes(letter(f"{OPENING}Kim Lee\nEditor | Houston\nAcme \x1b[31m\n202-555-0143 x12"))
    (tmp_path / "b.eml").write_bytes(b"Subject: no sender\n\nHello.\n")
    output = program.run("extract", "--explain", tmp_path / "a.eml", tmp_path / "b.eml").stdout
    assert "+12025550143 x12  [bare_number, signature, strong]" in output
    assert "from: Editor | Houston" in output
    assert '* title          6 (needs 3)  "Editor": is_a_job +5, under_the_name +1' in output
    assert re.search(r'\n    organization +-\d+ \(needs 3\)  "Houston": .*place -6', output)
    assert "Unreadable: no_sender" in output
    assert "\x1b" not in output


@pytest.mark.parametrize(
    ("sender", "expected"),
    [
        ("Kim Lee <mail@kimlee.example>", person("Kim Lee")),
        ("Kim Lee <contact.kim@acme.example>", person("Kim Lee")),
        ("Di Orro Massimiliano <massimilianodiorro7@acme.example>", person("Massimiliano Di Orro")),
        ("Orrez Markel <morrez@acme.example>", person("Markel Orrez")),
        ("www <kl77@acme.example>", person()),
    ],
)
def test_what_the_address_says_of_the_display_name(sender, expected):
    assert signed("Bye", sender) == expected


def test_a_verb_before_a_given_name_is_no_part_of_it():
    found = contacts(letter("Try Ana at ana@other.example."), Source.NEWSLETTER)
    assert found["ana@other.example"] == person("Ana")


@pytest.mark.parametrize(
    ("zone", "written", "number"),
    [
        ("+0530", "9845550143", "+919845550143"),
        ("-0500", "9845550143", "+19845550143"),
        ("+0530", "984-555-0143", "+19845550143"),
        ("+0800", "13855500143", "+8613855500143"),
    ],
)
def test_the_senders_clock_gives_the_country_where_nothing_else_does(zone, written, number):
    raw = letter(f"Kim Lee\nMobile: {written}", Date=f"Mon, 3 Feb 2025 10:00:00 {zone}")
    assert contacts(raw)[KIM]["phone"] == [number]


@pytest.mark.parametrize(
    ("sender", "signature"),
    [
        ("KL <zq@acme.example>", "Kim Lee\nEditor"),
        ("zq@acme.example", "Thanks!\nKim\n\nKim Lee | Editor"),
        ("kim@acme.example", "--\n李金 (Kim Lee)\nEditor"),
    ],
)
def test_a_full_name_that_the_address_does_not_spell(sender, signature):
    assert signed(signature, sender) == person("Kim Lee", title="Editor")


def test_a_remembered_signature_is_explained_too():
    raw = letter(f"{OPENING}Kim Lee\nEditor\nAcme")
    contacts(raw)
    with recorded_decisions() as decisions:
        contacts(raw)
    assert {f"display name of {KIM}", f"block under the name of {KIM}"} <= {decision.about for decision in decisions}


def test_a_remembered_signature_follows_the_next_messages_country():
    signature = "Kim Lee\nEditor\nTel: 020 7946 0958"
    assert signed(signature, region="GB")["phone"] == ["+442079460958"]
    assert "phone" not in signed(signature, region="US")
