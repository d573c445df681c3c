import socket

import httpx
import pytest

from gmail_labels.consent import Consent
from gmail_labels.errors import NeedsOperator, Transient
from gmail_labels.standin import Fault


@pytest.fixture
def secret(standin, tmp_path, monkeypatch):
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "")  # So that it is put back afterwards.
    return standin.write_client_secret(tmp_path / "secret.json")


@pytest.fixture
def consent(secret):
    with Consent(secret, port=0) as opened:
        yield opened


def redirected_address(consent):
    return httpx.get(consent.url, trust_env=False).headers["location"]


async def test_the_redirect_gives_a_token_that_works(consent, standin, sign_in, client):
    standin.revoke()
    with socket.create_connection(("127.0.0.1", consent.port)):  # A browser's spare connection.
        assert httpx.get(f"http://127.0.0.1:{consent.port}/favicon.ico", trust_env=False).status_code == 400
        assert httpx.get(consent.url, follow_redirects=True, trust_env=False).status_code == 200
        grant = consent.finish()
    assert grant.lasts_days is None
    sign_in.token_file.write_text(grant.token_json)
    assert (await client.profile()).address == standin.address


def test_it_asks_for_offline_read_only_access_with_pkce(consent):
    asked = httpx.URL(consent.url).params
    assert asked["scope"] == "https://www.googleapis.com/auth/gmail.readonly"
    assert (asked["access_type"], asked["code_challenge_method"]) == ("offline", "S256")


@pytest.mark.parametrize("spell", [str, lambda a: f' "{a}"\r\n', lambda a: a.removeprefix("http://")])
def test_a_pasted_address(consent, standin, spell):
    standin.accounts.testing_mode = True
    assert consent.offer(spell(redirected_address(consent))) is None
    assert round(consent.finish().lasts_days) == 7


def test_wrong_addresses_are_explained_and_not_used(consent, secret):
    with Consent(secret, port=0) as earlier:
        assert "earlier attempt" in consent.offer(redirected_address(earlier))
    assert "no answer" in consent.offer(consent.url)
    with pytest.raises(NeedsOperator, match="in time"):
        consent.finish(timeout=0.01)


@pytest.mark.parametrize(
    ("behaviour", "value", "code"),
    [
        ("consents", False, "consent_refused"),
        ("granted_scope", "openid", "missing_scope"),
        ("gives_refresh_token", False, "consent_incomplete"),
    ],
)
def test_a_useless_grant_is_refused(consent, standin, behaviour, value, code):
    setattr(standin.accounts, behaviour, value)
    consent.offer(redirected_address(consent))
    with pytest.raises(NeedsOperator) as caught:
        consent.finish()
    assert caught.value.code == code


@pytest.mark.parametrize("fault", [Fault.BAD_GATEWAY, Fault.DROPPED, Fault.CUT_OFF, Fault.BACKEND_ERROR])
def test_a_failing_token_endpoint(consent, standin, fault):
    standin.fail(fault, method="token")
    consent.offer(redirected_address(consent))
    with pytest.raises(Transient):
        consent.finish()


def test_a_taken_port(consent, secret):
    with pytest.raises(NeedsOperator, match="--port"):
        Consent(secret, port=consent.port)
