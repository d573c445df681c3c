import pytest

from gmail_ingest.contacts.identity import identity_key, is_own


def test_dots_and_tags_fold_for_gmail_alone():
    assert identity_key("In.Vented.0+news@GoogleMail.com") == identity_key("invented0@gmail.com")
    assert identity_key("Kim.Lee+news@Acme.example") == "kim.lee+news@acme.example"


@pytest.mark.parametrize(
    ("email", "own"),
    [
        ("ann+lists@acme.example", True),
        ("bo@acme.example", False),
        ("bo@team.example", True),
        ("bo@press.team.example", True),
        ("bo@steam.example", False),
    ],
)
def test_own_addresses_and_domains(email, own):
    assert is_own(email, {"ann@acme.example", "team.example"}) is own
