"""What authors say of their work and their number outside a signature."""

import pytest

from tests.extract.letters import contacts, letter

AT_WORK = "Kim Lee <klee@harborcourier.example>"
AT_HOME = "Kim Lee <klee77@gmail.com>"
COURIER = "Harbor Courier"


def work(text, sender):
    (contact,) = contacts(letter(f"Hello,\n{text}\n\nCould you send me the report?", sender=sender)).values()
    return contact.get("title"), contact.get("organization")


@pytest.mark.parametrize(
    ("text", "title", "employer"),
    [
        ("I'm a freelance journalist working on a story about tides.", "freelance journalist", None),
        ("My name is Kim and I am a photographer.", "photographer", None),
        ("I write for the Harbor Courier.", None, COURIER),
        ("I report on housing for the Harbor Courier.", None, COURIER),
        ("I'm the Harbor Courier's city hall reporter.", "city hall reporter", COURIER),
        ("I recently joined the Harbor Courier as housing reporter.", "housing reporter", COURIER),
        ("As the city editor of the Harbor Courier, I wanted to write.", "city editor", COURIER),
        ("I'm managing editor at the Harbor Courier.", "managing editor", COURIER),
        ("I'm founding editor of the Harbor Courier.", "founding editor", COURIER),
        ("I'm the assistant to the director at Tide Ltd.", "assistant to the director", "Tide Ltd"),
        ("ich bin der Pressesprecher bei Tide GmbH.", "Pressesprecher", "Tide GmbH"),
        ("Je suis journaliste au Harbor Courier et j'ai une question.", "journaliste", COURIER),
        ("Soy la directora de Tide SA.", "directora", "Tide SA"),
    ],
)
def test_an_author_names_their_work(text, title, employer):
    assert work(text, AT_HOME) == (title, employer)


@pytest.mark.parametrize(
    "text",
    [
        "I'm writing on behalf of the Harbor Courier.",
        "I edit the opinion page at the Harbor Courier.",
        "I'm with the Harbor Courier and have a question.",
    ],
)
def test_any_wording_will_do_if_the_domain_bears_it_out(text):
    assert work(text, AT_WORK) == (None, COURIER)
    assert work(text, "Kim Lee <klee@tidepr.example>") == (None, None)


@pytest.mark.parametrize(
    "text",
    [
        "I am trying to reach the editor at the Harbor Courier.",
        "I am looking for a lawyer in Tide County Legal Aid Society.",
        "I'm told Director Orr at Tide Ltd can help.",
        "I'm seeking counsel at Tide Ltd.",
        "I'm a former reporter for the Harbor Courier.",
        "I joined Tide Ltd as an engineer, and left in 2019.",
        "I write to express my support for Harbor Foundation.",
        "As the chair of the Senate Budget Committee, I urge you to act.",
        "As the director of Harbor Foundation told me, I should write.",
        "I'm a terrible writer, so forgive me.",
        "If I work for Tide Ltd, do I qualify?",
        "If I'm a manager, do I qualify?",
        "Ich bin kein Mitarbeiter bei Tide GmbH.",
        "Je suis en contact avec le directeur de Tide SA.",
    ],
)
def test_anothers_job_or_a_past_one_is_not_the_authors(text):
    assert work(text, AT_HOME) == (None, None)


@pytest.mark.parametrize(
    ("text", "is_theirs"),
    [
        ("I can be reached at {}.", True),
        ("Feel free to give me a call at {}.", True),
        ("You can reach me by phone at {}.", True),
        ("My new number is {}.", True),
        ("Sie erreichen mich unter {}.", True),
        ("Vous pouvez me joindre au {}.", True),
        ('The voicemail said "call me at {}".', False),
        ("He wrote: call me at {}.", False),
    ],
)
def test_a_number_in_the_text(text, is_theirs):
    (contact,) = contacts(letter(text.format("+1 202 555 0143"))).values()
    assert contact.get("phone") == (["+12025550143"] if is_theirs else None)
