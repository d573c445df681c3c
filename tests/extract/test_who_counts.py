"""People who are offered or written to, opt-outs and departures."""

import pytest

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import Authority, Field
from gmail_ingest.ingest.workers.jobs import Job
from gmail_ingest.ingest.workers.worker import parse
from tests.extract.letters import KIM, READER, all_claims, contacts, letter, person

ANA = "ana.cruz@other.example"
AUTOMATIC = {"Auto_Submitted": "auto-replied"}


def lines_of(field, raw):
    return [claim.line for claim in all_claims(raw) if claim.field is field]


@pytest.mark.parametrize(
    "text",
    [
        "I've copied our editor, Ana.",
        "I'm cc'ing Ana Cruz, who handles bookings.",
        "Looping in Ana for the schedule.",
        "My colleague Ana (cc'd) will send the details.",
        "Ana Cruz, our producer, is copied here.",
        "Please coordinate with Ana from now on.",
        "Adding Ana, who knows more.",
        "I have cc'd my colleague Ana on this.",
        "I'd like to introduce you to Ana Cruz.",
        "Meine Kollegin Ana Cruz (in Kopie) meldet sich.",
        "Ich habe Ana in CC gesetzt.",
        "Je mets en copie ma collègue Ana.",
        "Pongo en copia a Ana, que lleva la agenda.",
    ],
)
def test_someone_in_cc_whom_the_text_offers(text):
    found = contacts(letter(text, Cc=f"Jo Pike <jo@third.example>, Ana Cruz <{ANA}>"))
    assert list(found) == [KIM, ANA]
    assert found[ANA]["name"] == "Ana Cruz"


def test_the_role_beside_the_name_is_a_title():
    raw = letter("I've copied our editor, Ana.", Cc="ana@other.example")
    assert contacts(raw)["ana@other.example"] == person("Ana", title="Editor")


@pytest.mark.parametrize(
    "text",
    [
        "Hi Ana, I've copied the file to the server.",
        "I copied Ana's notes below.",
        "Thanks to Ana for the idea.",
        "Please don't contact Ana about this.",
        "Thanks.\n\nOn Monday, Jo <jo@third.example> wrote:\n> I've copied Ana.",
        f"Fix the bug.\n\nCc: Ana Cruz <{ANA}>",
    ],
)
def test_others_in_cc_are_bystanders(text):
    assert list(contacts(letter(text, Cc=f"Ana Cruz <{ANA}>"))) == [KIM]


def test_the_mailbox_is_no_contact_even_where_it_is_offered():
    assert list(contacts(letter("I've copied Ana.", Cc=f"Ana Cruz <{ANA}>", Delivered_To=ANA))) == [KIM]


@pytest.mark.parametrize(
    "text",
    [
        f"You can reach our producer, Ana Cruz, at {ANA}.",
        f"For scheduling, please contact Ana Cruz ({ANA}).",
        f"Ana Cruz can be reached at {ANA}.",
        f"Send the photos to Ana Cruz <{ANA}>, please.",
        f"The best person for that is Ana Cruz. Her email is {ANA}.",
        f"Please get in touch with my colleague:\n\nAna Cruz\n{ANA}",
        f"Ana Cruz ({ANA}) will be happy to help.",
        f"Bitte wenden Sie sich an Frau Ana Cruz unter {ANA}.",
        f"Vous pouvez contacter Ana Cruz à {ANA}.",
        f"Our producer is Ana Cruz, {ANA}.",
        f"Puede escribir a Ana Cruz en {ANA}.",
    ],
)
def test_someone_offered_by_name_and_address(text):
    raw = letter(text)
    assert contacts(raw)[ANA]["name"] == "Ana Cruz"
    assert all(claim.rule for claim in all_claims(raw))


@pytest.mark.parametrize(
    "text",
    [
        f"I had an email from Ana Cruz ({ANA}) yesterday.",
        f"Do not write to Ana Cruz at {ANA}.",
        f"If you got this in error, contact Ana Cruz at {ANA}.",
        f"Fix the bug.\n\nReviewed-by: Ana Cruz <{ANA}>",
        "You can write to sales@other.example.",
    ],
)
def test_an_address_that_is_not_offered_with_a_name(text):
    assert list(contacts(letter(text))) == [KIM]


def test_the_recipients_of_sent_mail():
    def keys(to, sent=True, **headers):
        return set(parse(Job(letter(To=to, Cc="jo@third.example", **headers), Source.REP, sent=sent), "US").claims)

    to = f"Ana Cruz <{ANA}>, noreply@other.example, kim.lee+copy@acme.example, {READER}"
    assert keys(to, Reply_To=READER) == {KIM, ANA}  # The store hides the sender, as one of the mailbox's own.
    assert keys(to, sent=False) == {KIM}
    assert len(keys(", ".join(f"ana@host{number}.example" for number in range(30))) - {KIM}) == 10
    claims = parse(Job(letter(To=to), Source.REP, sent=True), "US").claims[ANA]
    assert {(claim.value, claim.authority) for claim in claims if claim.field is Field.NAME} == {
        ("Ana Cruz", Authority.THIRD_PARTY)
    }


@pytest.mark.parametrize(
    "text",
    [
        "Please remove me from your list.",
        "Unsubscribe",
        "STOP",
        "Pls remove me.",
        "Would you mind removing me from your list?",
        f"Please remove {KIM} from your list.",
        "I would prefer not to receive further emails.",
        "Ich bitte Sie, mich aus dem Verteiler zu nehmen.",
        "please take me off this mailing list",
        "Could you take me off your press list? I no longer cover politics.",
        "I don't cover this beat, so please remove me from your distribution list, thanks.",
        "Please stop emailing me.",
        "Stop sending me these emails!",
        "Do not contact me again.",
        "I'd like to unsubscribe.",
        "I would like to be removed from your mailing list.",
        "I'd appreciate it if you could remove my email address from your database.",
        "I no longer wish to receive your press releases.",
        "Please don't send me any more emails.",
        "Not interested. Unsubscribe me please.",
        "Kindly delete my details from your records and do not contact me again.",
        "Bitte nehmen Sie mich aus Ihrem Verteiler.",
        "Bitte streichen Sie mich aus dem Presseverteiler.",
        "Ich möchte keine weiteren E-Mails erhalten.",
        "Können Sie mich bitte aus dem Verteiler nehmen?",
        "Merci de me retirer de votre liste de diffusion.",
        "Je ne souhaite plus recevoir vos e-mails.",
        "Désinscrivez-moi, s'il vous plaît.",
        "Por favor, elimínenme de su lista de correo.",
        "Quiero darme de baja.",
        "No me envíen más correos.",
    ],
)
def test_an_opt_out(text):
    (line,) = lines_of(Field.OPTED_OUT, letter(f"{text}\n\nKim Lee\n\nOn Monday, Desk <{READER}> wrote:\n> News"))
    assert line in text


@pytest.mark.parametrize(
    "text",
    [
        "Please remove the typo from your list.",
        "Please don't remove me from your list.",
        "Why did you take me off your list?",
        "Please remove me from the list of speakers.",
        "Please take me off this thread.",
        "Remove me from the waiting list, I found a seat.",
        "Please remove Dana from your list.",
        "If this goes on, take me off your list.",
        'A reader wrote: "Please remove me from your list."',
        "Please don't email me until Monday.",
        "Please stop sending me the PDF; a link is enough.",
        "I don't want to unsubscribe.",
        "How do I let people unsubscribe?",
        "Stop by the office when you can.",
        "Don't email me, call me instead.",
        "Thanks!\n\nOn Monday, Jo <jo@third.example> wrote:\n> Please remove me from your list.",
        "Thanks!\n\n-----Original Message-----\nFrom: jo@third.example\nSubject: Hi\n\nRemove me from your list.",
        "We sell gauges.\n\nIf you'd rather not hear from us, reply with: unsubscribe me.",
        "Hi,\n\nWe sell gauges of all sizes.\n\nUnsubscribe",
        "Hi,\n\nWe sell gauges of all sizes, and would like to tell you more.\n\nRemove me from this list",
        "Bitte nehmen Sie mich nicht aus dem Verteiler.",
        "Merci de retirer la faute de votre liste.",
        "No quiero darme de baja.",
        "Estoy de baja.",
        "I can't come on Saturday, so take me off the list.",
        "We don't want spam.",
        "Stop!\nThe draft has an error.",
    ],
)
def test_no_opt_out(text):
    assert lines_of(Field.OPTED_OUT, letter(text)) == []


def test_an_opt_out_in_the_subject_or_through_a_group():
    group = {"List_Post": "<mailto:press@reader.example>", "List_Unsubscribe": "<mailto:x@reader.example>"}
    assert lines_of(Field.OPTED_OUT, letter("", subject="UNSUBSCRIBE")) == ["UNSUBSCRIBE"]
    assert lines_of(Field.OPTED_OUT, letter("Please remove me from your list.", **group))
    assert not lines_of(Field.OPTED_OUT, letter("Please remove me from this list.", **group))
    assert not lines_of(Field.OPTED_OUT, letter("Unsubscribe me.", List_Unsubscribe="<https://acme.example/u>"))


@pytest.mark.parametrize(
    "text",
    [
        "I am no longer with Acme.",
        "As of March 3, I have left the Gazette.",
        "I no longer work at Acme.",
        "Kim Lee is no longer employed by Acme.",
        "Please note that Kim has left the company.",
        "My last day at Acme was March 3.",
        "After 30 years, I have retired.",
        "I have left the Office of Senator Orr.",
        "The person you are trying to reach is no longer with the firm.",
        "Ich bin seit dem 1. März nicht mehr bei Acme tätig.",
        "Frau Lee hat das Unternehmen verlassen.",
        "Je ne fais plus partie de la société.",
        "J'ai quitté Acme le 3 mars.",
        "Ya no trabajo en Acme.",
    ],
)
def test_a_departure(text):
    assert lines_of(Field.LEFT, letter(f"Thank you for your message. {text}", **AUTOMATIC)) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "I am out of the office until Monday.",
        "I have left the office for the day.",
        "I have left for vacation.",
        "I left Dana in charge.",
        "I am away. My colleague Dana Orr has left Acme.",
        "I am no longer with the sports desk.",
        "I no longer work Fridays.",
        "I have left Washington for a conference.",
        "I've left Dana's number below.",
        "I left the files with Dana.",
        "Dana Lee has left Acme.",
        "I have left London and am travelling this week.",
        "Je ne suis plus au bureau aujourd'hui.",
        "I will be leaving Acme in June.",
        "My last day was Friday, and I will be back on May 3.",
        "Ich bin nicht mehr für Anzeigen zuständig.",
        "Ich habe das Büro bereits verlassen.",
        "J'ai quitté le bureau pour la journée.",
    ],
)
def test_no_departure(text):
    assert lines_of(Field.LEFT, letter(text, **AUTOMATIC)) == []


def test_only_an_automatic_reply_from_the_old_address_is_a_departure():
    assert lines_of(Field.LEFT, letter("I am no longer with Acme."))
    assert not lines_of(Field.LEFT, letter("Hi Sam,\n\nI have left the Gazette, and am at Acme now."))
    assert not lines_of(Field.LEFT, letter("I have left the Gazette and now write for Acme. Lunch?"))
    assert not lines_of(Field.LEFT, letter("I have left Acme.", sender="Kim Lee <kimlee@gmail.com>", **AUTOMATIC))
    assert not lines_of(Field.LEFT, letter("Kim Lee has left Acme.", sender="press@acme.example", **AUTOMATIC))


@pytest.mark.parametrize("subject", ["Re: Bill", "On vacation last week", "Re: Out of office"])
def test_a_past_vacation_makes_no_automatic_reply(subject):
    raw = letter("Sorry, I was on vacation. That came from jo@third.example.", subject=subject)
    assert list(contacts(raw)) == [KIM]


def test_an_authors_second_address_has_their_name():
    raw = letter("I am away. You can reach me at harborfan@home.example.", **AUTOMATIC)
    assert contacts(raw)["harborfan@home.example"] == person("Kim Lee")
    assert contacts(letter(Reply_To="klee@home.example"), Source.NEWSLETTER)["klee@home.example"] == person("Kim Lee")
