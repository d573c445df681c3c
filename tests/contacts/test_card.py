"""Fields derive from ranked claims."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmail_ingest.contacts.card import derive_card, name_key
from gmail_ingest.contacts.claims import Authority, Claim, Field, Strength
from gmail_ingest.contacts.evidence import VALUES_PER_FIELD, condense

EMAIL = "kim@acme.example"


def claim(field, value, moment=1, authority=Authority.UNAUTHENTICATED, strength=Strength.STRONG, label=""):
    return Claim(field, value, label, authority, strength, "signature", value, moment, moment)


def card(*claims):
    return derive_card([[claim(Field.EMAIL, EMAIL), claim(Field.KIND, "person"), *claims]], ["rep"])


claims = st.builds(
    claim,
    st.sampled_from([Field.NAME, Field.ORGANIZATION, Field.TITLE, Field.PHONE, Field.BOUNCED, Field.EMAIL]),
    st.sampled_from(["a", "b", "a b", "c"]),
    st.integers(0, 3),
    st.sampled_from(Authority),
    st.sampled_from(Strength),
    st.sampled_from(["", "work", "mobile"]),
)


@given(st.lists(claims, max_size=25), st.randoms())
def test_any_arrival_order_gives_the_same_evidence_and_card(everything, chance):
    shuffled = chance.sample(everything, len(everything))
    folded = []
    for one in shuffled:
        folded = condense([*folded, one])
    assert folded == condense(everything)
    assert card(*shuffled) == card(*everything)


def test_evidence_stays_small_however_many_values_come():
    kept = condense(claim(Field.NAME, f"Name {n}", n) for n in range(1000))
    assert [c.moment for c in kept] == list(range(999, 999 - VALUES_PER_FIELD, -1))


def test_rank_beats_strength_and_strength_beats_date():
    assert card(claim(Field.NAME, "Old"), claim(Field.NAME, "New", 2))["name"] == "New"
    assert card(claim(Field.NAME, "Kim Lee"), claim(Field.NAME, "Kim", 2, strength=Strength.WEAK))["name"] == "Kim Lee"
    genuine = claim(Field.NAME, "Kim", 1, Authority.AUTHENTICATED, Strength.WEAK)
    assert card(genuine, claim(Field.NAME, "Forged Name", 9))["name"] == "Kim"


def test_a_forged_message_cannot_add_a_phone_beside_an_authenticated_one():
    genuine = claim(Field.PHONE, "+12025550143", 1, Authority.AUTHENTICATED, label="work")
    assert card(genuine, claim(Field.PHONE, "+12025550199", 9, label="mobile"))["phones"] == ["+12025550143"]


def test_a_newer_phone_replaces_only_those_of_its_type():
    result = card(
        claim(Field.PHONE, "+12025550101", 1, label="work"),
        claim(Field.PHONE, "+12025550102", 1, label="mobile"),
        claim(Field.PHONE, "+12025550103", 2, label="mobile"),
    )
    assert result["phoneTypes"] == {"+12025550101": "work", "+12025550103": "mobile"}


def test_a_new_employer_does_not_inherit_the_old_title_and_office_line():
    old_job = (
        claim(Field.ORGANIZATION, "Acme"),
        claim(Field.TITLE, "Clerk"),
        claim(Field.PHONE, "+12025550101", label="work"),
        claim(Field.PHONE, "+12025550102", label="mobile"),
    )
    moved = card(*old_job, claim(Field.ORGANIZATION, "Globex", 2))
    assert (moved["organization"], moved["title"], moved["phones"]) == ("Globex", None, ["+12025550102"])
    assert card(*old_job, claim(Field.ORGANIZATION, "Acme Inc.", 2))["title"] == "Clerk"
    assert card(*old_job, claim(Field.ORGANIZATION, "Globex", 2, Authority.OPERATOR))["title"] == "Clerk"
    assert card(*old_job, claim(Field.ORGANIZATION, "Globex", 2, Authority.THIRD_PARTY))["title"] == "Clerk"


def test_a_bounce_creates_nobody_and_lasts_until_the_owner_writes_again():
    bounce = claim(Field.BOUNCED, "5.1.1", 5, Authority.THIRD_PARTY)
    assert derive_card([[bounce]], []) is None
    assert card(bounce)["bounced"]
    assert card(bounce, claim(Field.EMAIL, EMAIL, 6, Authority.THIRD_PARTY))["bounced"]
    assert not card(bounce, claim(Field.EMAIL, EMAIL, 6))["bounced"]


def test_a_merged_contact_falls_back_on_the_address_that_works():
    bounced = [claim(Field.EMAIL, EMAIL), claim(Field.BOUNCED, "5.1.1", 5)]
    merged = derive_card([bounced, [claim(Field.EMAIL, "kim@globex.example")]], [])
    assert (merged["email"], merged["bounced"]) == ("kim@globex.example", False)


def test_namesakes_share_a_key_whatever_the_accents_order_or_middle_name():
    keys = {name_key(card(claim(Field.NAME, name))) for name in ("Inés Castaño", "ines m. castano", "CASTAÑO Inés")}
    assert len(keys) == 1
    assert name_key(card(claim(Field.NAME, "Kim"))) is None


@pytest.mark.parametrize("wording", ["Harbor Transit Corp.", "Harbor Trans", "The Harbor Transit Company", "HT"])
def test_another_wording_of_the_employer_is_no_job_change(wording):
    job = claim(Field.ORGANIZATION, "Harbor Transit Corporation"), claim(Field.TITLE, "Clerk")
    assert card(*job, claim(Field.ORGANIZATION, wording, 2))["title"] == "Clerk"


def test_a_forged_employer_cannot_wipe_authenticated_fields():
    genuine = (
        claim(Field.TITLE, "Clerk", 1, Authority.AUTHENTICATED),
        claim(Field.ORGANIZATION, "Acme", 3, Authority.AUTHENTICATED),
    )
    assert card(*genuine, claim(Field.ORGANIZATION, "Globex", 2))["title"] == "Clerk"


def test_confirming_the_new_employer_does_not_bring_the_old_title_back():
    jobs = claim(Field.ORGANIZATION, "Acme"), claim(Field.TITLE, "Clerk"), claim(Field.ORGANIZATION, "Globex", 2)
    assert card(*jobs, claim(Field.ORGANIZATION, "Globex", 3, Authority.OPERATOR))["title"] is None


def test_unauthenticated_mail_ends_a_bounce_too():
    before = claim(Field.EMAIL, EMAIL, 1, Authority.AUTHENTICATED), claim(Field.BOUNCED, "5.1.1", 5)
    assert not derive_card([condense([*before, claim(Field.EMAIL, EMAIL, 6)])], [])["bounced"]
