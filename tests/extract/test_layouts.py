"""Layouts of today's mail in which a plausible wrong value stands near the right one."""

import pytest

from tests.extract.letters import KIM, contacts, letter, newsletter, organization, person

DESK = "+12025550143"


def kim(signature, sender=f"Kim Lee <{KIM}>"):
    (contact,) = contacts(letter(f"Thanks,\n{signature}", sender=sender)).values()
    return contact


@pytest.mark.parametrize(
    ("lines", "title", "employer"),
    [
        ("Director\nGood Neighbors\nFacebook | Instagram\nListen on Apple Podcasts", "Director", "Good Neighbors"),
        ("Analyst\nGood Neighbors\nMicrosoft Teams meeting", "Analyst", "Good Neighbors"),
        ("Director\nShe | Her | Hers\nKids First", "Director", "Kids First"),
        ("Vice President &\nGeneral Counsel\nFairway Mutual", "Vice President & General Counsel", "Fairway Mutual"),
        ("Attorney at Law", "Attorney at Law", None),
        ("Program Manager\nClimate & Energy", "Program Manager", None),
        ("Regional Organizer\nGreater Boston", "Regional Organizer", None),
        ("Legislative Aide\nSenate District 12", "Legislative Aide", None),
        ("Freelance Journalist\nBylines: Elm Times, Daily Herald", "Freelance Journalist", None),
        ("Scheduler\nRep. Whitfield (OH-17)", "Scheduler", "Rep. Whitfield (OH-17)"),
        ("Chief of Staff\nSenate Minority Leader Al Ray", "Chief of Staff", "Senate Minority Leader Al Ray"),
        ("Political Director\nUWA Local 999", "Political Director", "UWA Local 999"),
        ("Council Member, Ward 3\nCity of Elm", "Council Member", "City of Elm"),
        ("Director\nUniversity Advancement\nBayside University", "Director", "Bayside University"),
        ("SDR\nPipeline", "SDR", "Pipeline"),
    ],
)
def test_title_and_employer(lines, title, employer):
    contact = kim(f"Kim Lee\n{lines}")
    assert (contact.get("title"), contact.get("organization")) == (title, employer)


def test_in_government_a_department_is_the_employer():
    contact = kim("Kim Lee | Analyst\nDepartment of Labor | Office of Policy", "Kim Lee <klee@state.example.gov>")
    assert contact["organization"] == "Department of Labor"


@pytest.mark.parametrize(
    "below",
    [
        "\nJoin with Google Meet\nJoin by phone\n(US) +1 402-555-0188",
        "\nDial by your location\n+1 312 555 0199 US (Chicago)",
        "\nDana Orr\nVice President\nMoss Group\n202-555-0104",
        "Dana Orr, Policy Director\n202-555-0104",
        "\nSave the Date: Spring Gala\n12 Ocean Ave, Portland, ME 04101\nTickets: 207-555-0199",
        "24-hour crisis line: 503-555-0194",
        "\n---- On Mon, 02 Mar 2026 Al <al@xylo.example> wrote ---\nBest,\nAl\nCEO, Xylo Inc.\n202-555-0117",
    ],
)
def test_what_follows_a_signature_is_not_the_authors(below):
    assert kim(f"Kim Lee\n202-555-0143\n{below}") == person("Kim Lee", phone=[DESK])


def test_a_surname_that_spells_a_degree():
    assert kim("", "Wei Peng <wp@acme.example>") == person("Wei Peng")
    assert kim("", "Wei Lee, P.Eng. <wl@acme.example>") == person("Wei Lee")


def test_a_signature_under_the_formal_name():
    assert kim("\nRobert A. Lee\n202-555-0143", "Bob Lee <bob@acme.example>")["phone"] == [DESK]


def test_one_site_is_listed_once():
    assert kim("Kim Lee\nacme.example <http://www.acme.example/>")["website"] == ["https://acme.example"]


def test_a_hyphenated_town_is_kept_whole():
    assert kim("Kim Lee\n12, rue Haute\n59390 Val-sur-Lys")["address"] == "12, rue Haute, 59390 Val-sur-Lys"


@pytest.mark.parametrize(
    ("name", "signature", "title", "employer"),
    [
        ("山田 太郎", "株式会社さくら商事\n営業部 部長\n山田 太郎", "営業部 部長", "株式会社さくら商事"),
        ("Иван Петров", "Иван Петров\nГенеральный директор\nООО «Волга»", "Генеральный директор", "ООО «Волга»"),
    ],
)
def test_other_scripts(name, signature, title, employer):
    raw = letter(signature, sender=f"{name} <x1@acme.example>")
    assert contacts(raw) == {"x1@acme.example": person(name, title=title, organization=employer)}


def test_an_alternate_does_not_get_the_authors_mobile():
    text = (
        "I am out of the office. Contact our new Policy Director, Dana Orr (dorr@acme.example, 202-555-0143). "
        "For anything urgent, try my cell at 202-555-0183. Reach me personally at kim.lee@home.example."
    )
    assert contacts(letter(text)) == {
        KIM: person("Kim Lee", phone=["+12025550183"]),
        "dorr@acme.example": person("Dana Orr", title="Policy Director", phone=[DESK]),
    }


def test_media_contacts_side_by_side():
    rows = [("Kim Lee", "Dana Orr"), ("202-555-0143", "202-555-0144"), ("kim@one.example", "dana@two.example")]
    found = newsletter(html="".join(f"<tr><td>{left}</td><td>{right}</td></tr>" for left, right in rows))
    assert found["kim@one.example"] == person("Kim Lee", phone=[DESK])
    assert found["dana@two.example"] == person("Dana Orr", phone=["+12025550144"])


def test_a_title_beside_a_link():
    found = newsletter("E-mail the Editor <mailto:zed@one.example>\n\nKim Lee <mailto:kim@two.example>, Reporter\nBye")
    assert found["zed@one.example"] == person(title="Editor")
    assert found["kim@two.example"] == person("Kim Lee", title="Reporter")


def test_a_staff_mailbox_under_the_publishers_name():
    text = f"Questions? Contact Kim Lee, Membership Director, at {KIM}."
    found = newsletter(text, sender="Elm Chamber of Commerce <kim-acme.example@shared1.ccsend.com>", Reply_To=KIM)
    assert found == {KIM: person("Kim Lee", title="Membership Director", organization="Elm Chamber of Commerce")}


def test_the_subscribers_account_details_are_no_contact():
    found = newsletter("Subscription details\nName: Pat Doe\nEmail: pat.doe@home.example\nMember since: 2025")
    assert found == {"news@harbornotes.example": organization("Harbor Notes")}


def test_a_reply_address_that_takes_commands_is_no_contact():
    headers = {"sender": "no-reply@papers.example", "Reply_To": "qb@papers.example"}
    assert newsletter("To unsubscribe, write to qb@papers.example", **headers) == {}
    assert list(newsletter("This week's papers", **headers)) == ["qb@papers.example"]


def test_an_invitation_to_call_the_office():
    found = newsletter("If you need help with an agency, please give us a call in Elm at (202) 555-0143.")
    assert found["news@harbornotes.example"]["phone"] == [DESK]
