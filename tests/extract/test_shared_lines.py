"""Mail in which two parties share a line or a block, and each must get only what is theirs."""

import pytest

from tests.extract.letters import KIM, OPENING, contacts, letter, newsletter, organization, person

SAM, ANA = "sam.pike@acme.example", "ana.cruz@acme.example"
PUBLISHER = "news@harbornotes.example"
FIRST, SECOND, THIRD = "+12025550143", "+12025550178", "+12025550111"


def phones(text):
    return {email: contact["phone"] for email, contact in newsletter(OPENING + text).items() if "phone" in contact}


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (f"Kim Lee / Sam Pike\n202-555-0143 / 202-555-0178\n{KIM} / {SAM}", {KIM: [FIRST], SAM: [SECOND]}),
        (f"Kim Lee and Sam Pike\n(202) 555-0143, (202) 555-0178\n{KIM}, {SAM}", {KIM: [FIRST], SAM: [SECOND]}),
        (f"Kim Lee or Sam Pike\n(202) 555-0143\n{KIM}\n{SAM}", {KIM: [FIRST], SAM: [FIRST]}),
        (
            f"Kim Lee / Sam Pike / Ana Cruz\n202-555-0143 / 202-555-0178 / 202-555-0111\n{KIM} / {SAM} / {ANA}",
            {KIM: [FIRST], SAM: [SECOND], ANA: [THIRD]},
        ),
        (f"Kim Lee (202-555-0143) or Sam Pike, {KIM} or {SAM}", {KIM: [FIRST]}),
    ],
)
def test_numbers_under_several_names_go_in_their_order(block, expected):
    assert phones(f"Media contacts:\n{block}") == expected


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("Where: The Old Mill\n12 River Road\n202-555-0143\n\nCopyright 2027 Harbor Notes", {}),
        ("Saturday, March 4, 7 pm\nThe Old Mill, 12 River Road, Eastfold, OH 44101\n(202) 555-0143\n\nUnsubscribe", {}),
        (
            "Saturday, March 4, 7 pm\n12 River Road, Eastfold, OH 44101\nPhone: 202-555-0143\n\n"
            "Harbor Notes\n40 Main Street, Eastfold, OH 44102\nPhone: 202-555-0178",
            {PUBLISHER: [SECOND]},
        ),
        (
            "Monday - Friday, 9 am to 5 pm\n40 Main Street, Eastfold, OH 44102\nPhone: 202-555-0143",
            {PUBLISHER: [FIRST]},
        ),
    ],
)
def test_a_venues_number_is_not_the_publishers(ending, expected):
    assert phones(ending) == expected


def test_each_title_above_a_name_is_that_persons():
    found = newsletter(
        f"{OPENING}For more information:\nPress Secretary\nKim Lee\n{KIM}\n202-555-0143\n"
        f"Communications Director\nSam Pike\n{SAM}\n202-555-0178"
    )
    assert found[KIM] == person("Kim Lee", title="Press Secretary", phone=[FIRST])
    assert found[SAM] == person("Sam Pike", title="Communications Director", phone=[SECOND])


@pytest.mark.parametrize(
    ("notice", "owner"),
    [
        ("© 2027 Orr, Pike & Lee LLP. All rights reserved.", "Orr, Pike & Lee LLP"),
        ("© 2027 Eastfold Parks, Recreation and Culture, 12 Main Street", "Eastfold Parks, Recreation and Culture"),
        ("© 2027 Tide Media, Terms and Conditions", "Tide Media"),
        ("© 2027 Tide Media, London and Paris", "Tide Media"),
        ("© 2027 Tide Media Ltd, Orr and Partners", "Tide Media Ltd"),
    ],
)
def test_an_owners_name_may_be_a_series(notice, owner):
    assert newsletter(OPENING + notice)[PUBLISHER]["organization"] == owner


@pytest.mark.parametrize(
    ("email", "expected"),
    [
        ("foodpantry@acme.example", organization()),
        ("choir@acme.example", organization()),
        ("kl7@acme.example", person("Kim Lee")),
        ("sunflower@gmail.com", person("Kim Lee")),
    ],
)
def test_a_programmes_mailbox_is_not_its_staffers(email, expected):
    assert newsletter(f"{OPENING}To volunteer, contact Kim Lee at {email}.")[email] == expected


def test_a_letter_may_offer_a_programmes_mailbox_by_its_staffer():
    found = contacts(letter(f"{OPENING}Please contact Ana Cruz at foodpantry@acme.example about this."))
    assert found["foodpantry@acme.example"] == organization(name="Ana Cruz")


def test_organizers_on_a_list_host_are_a_contact_and_the_list_is_not():
    found = newsletter(f"{OPENING}Write to expo-chairs@lists.acme.example, or discuss it at expo@lists.acme.example.")
    assert list(found) == [PUBLISHER, "expo-chairs@lists.acme.example"]


def test_a_title_that_ends_in_a_surname_is_no_person():
    email = "laundryday@substack.com"
    assert newsletter(OPENING, sender=f"Laundry Day <{email}>")[email] == organization("Laundry Day")
    assert newsletter(OPENING, sender=f"Laura Day <{email}>")[email] == person("Laura Day")
