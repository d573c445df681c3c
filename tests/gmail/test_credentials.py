import json
from dataclasses import replace

import pytest

from gmail_labels.credentials import SignIn, load_client_secret, load_credentials
from gmail_labels.errors import NeedsOperator


def refusal(load, source):
    with pytest.raises(NeedsOperator) as caught:
        load(source)
    assert "stand-in-" not in str(caught.value) and "PRIVATE KEY" not in str(caught.value)
    return caught.value.code, str(caught.value)


def change(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_windows_saves_them(standin, sign_in, encoding):
    text = sign_in.token_file.read_text()
    sign_in.token_file.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    credentials = load_credentials(sign_in)
    assert (credentials.refresh_token, credentials.token_uri) == (json.loads(text)["refresh_token"], standin.token_url)
    assert standin.token_requests == 0


def test_the_file_cannot_send_the_refresh_token_elsewhere(sign_in):
    assert load_credentials(replace(sign_in, token_url=None)).token_uri == "https://oauth2.googleapis.com/token"


@pytest.mark.parametrize(("expiry", "valid"), [("2020-01-01T00:00:00.5Z", False), ("2999-01-01T00:00:00Z", True)])
def test_a_saved_access_token_is_used_only_while_it_lasts(sign_in, expiry, valid):
    change(sign_in.token_file, token="saved", expiry=expiry)
    assert load_credentials(sign_in).valid is valid


def test_a_missing_token(tmp_path):
    code, text = refusal(load_credentials, SignIn(tmp_path / "absent.json"))
    assert code == "token_missing" and "run `gmail-ingest auth`" in text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b'{\n"refresh_token": "stand-in-1",', "line 2"),
        (b"\x80\x04pickle", "not JSON text"),
        (b"[]", "JSON object"),
        (b'{"token": "stand-in-1", "client_id": "a", "client_secret": "b"}', "no `refresh_token`"),
        (b'{"refresh_token": "stand-in-1", "client_id": "a", "client_secret": "b", "expiry": 5}', "`expiry`"),
    ],
)
def test_a_broken_token(sign_in, content, cause):
    sign_in.token_file.write_bytes(content)
    code, text = refusal(load_credentials, sign_in)
    assert code == "token_invalid" and cause in text


def test_a_token_that_cannot_read_bodies(sign_in):
    change(sign_in.token_file, scopes=["https://www.googleapis.com/auth/gmail.metadata"])
    assert refusal(load_credentials, sign_in)[0] == "missing_scope"


def test_files_under_the_wrong_setting(standin, sign_in, tmp_path):
    token, secret = sign_in.token_file, standin.write_client_secret(tmp_path / "secret.json")
    key = standin.write_service_account(tmp_path / "key.json")
    for load, source, belongs_in in [
        (load_credentials, SignIn(secret), "GMAIL_CLIENT_SECRET_FILE"),
        (load_credentials, SignIn(key), "GMAIL_SERVICE_ACCOUNT_FILE"),
        (load_credentials, SignIn(token, secret, standin.address), "GMAIL_CLIENT_SECRET_FILE"),
        (load_client_secret, token, "GMAIL_TOKEN_FILE"),
    ]:
        text = refusal(load, source)[1]
        assert f"name it in {belongs_in}" in text and "swapped" in text


def test_a_damaged_service_account_key(standin, tmp_path):
    key = standin.write_service_account(tmp_path / "key.json")
    assert "GMAIL_USER" in refusal(load_credentials, SignIn(tmp_path, key))[1]
    change(key, private_key=json.loads(key.read_text())["private_key"][:500])
    assert "damaged private key" in refusal(load_credentials, SignIn(tmp_path, key, standin.address))[1]


def test_a_web_client(tmp_path):
    (path := tmp_path / "secret.json").write_text('{"web": {}}')
    assert "Desktop" in refusal(load_client_secret, path)[1]
