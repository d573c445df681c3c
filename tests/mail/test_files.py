"""Mbox files, folders and Takeout's labels."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmail_ingest.mail.files import mbox
from gmail_ingest.mail.files.mail_files import MailFiles
from gmail_ingest.mail.files.takeout import labels_of
from gmail_ingest.mail.fingerprint import fingerprint

ONE = b"From: kim@acme.example\nSubject: One\n\nHello.\n\nFrom the desk of Kim, on Mon Jan 4\nNote: no separator.\n"
ONE += b"From Mon, Jan 4 10:00 AM\n"
TWO = b"From: bo@globex.example\nSubject: Two\n\nHello again.\n"
SEPARATOR = b"From 1789@xxx Mon Oct 28 12:00:00 +0000 2019\n"


def read(*paths):
    return [message.raw.replace(b"\r", b"").strip() for message in MailFiles(paths).messages()]


@pytest.mark.parametrize(
    "separator",
    [
        SEPARATOR,
        b"From MAILER-DAEMON Sat Jan  2 15:04:05 2027\n",
        b"From - Sat Jan 02 15:04:05 2027\n",
        b"From kim@acme.example  Thu Aug 22 12:36 PST 2002\n",
        b"From kim@acme.example Thu, 22 Aug 2002 12:36:23 +0100\n",
        b"From kim@acme.example Tue Mar 05 10:00:00 GMT+01:00 2024\n",
        b"From \n",
    ],
)
@pytest.mark.parametrize("gap", [b"", b"\n"])
@pytest.mark.parametrize("saved", [lambda text: text, lambda text: b"\xef\xbb\xbf\r\n" + text.replace(b"\n", b"\r\n")])
def test_an_mbox_splits_on_whole_separators_alone(tmp_path, separator, gap, saved):
    (path := tmp_path / "mail.mbox").write_bytes(saved(separator + ONE + gap + separator + TWO))
    assert read(path) == [ONE.strip(), TWO.strip()]


def test_separators_without_a_date(tmp_path):
    (path := tmp_path / "mail.mbox").write_bytes(b"From kim\n" + TWO + b"\nFrom bo\n" + TWO)
    assert read(path) == [TWO.strip()] * 2


@given(st.integers(1, 300), st.integers(len(SEPARATOR), 400))
def test_where_the_chunks_fall_makes_no_difference(chunk, head):
    stream = io.BytesIO((SEPARATOR + ONE.replace(b"\nFrom the", b"\n>From the") + b"\n") * 9)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mbox, "_CHUNK_BYTES", chunk)
        assert [raw.strip() for _, raw in mbox.split_mbox(stream, stream.read(head))] == [ONE.strip()] * 9


def test_a_message_past_the_limit_is_cut_short_and_the_next_is_whole(monkeypatch):
    monkeypatch.setattr(mbox, "MAX_MESSAGE_BYTES", 5000)
    monkeypatch.setattr(mbox, "_CHUNK_BYTES", 500)
    (_, huge), (_, after) = mbox.split_mbox(io.BytesIO(ONE + b"x" * 1_000_000 + b"\n" + SEPARATOR + TWO), SEPARATOR)
    assert 5000 < len(huge) < 7000
    assert after == TWO


def test_a_folder_gives_its_mail_and_nothing_else(tmp_path):
    (tmp_path / "Saved.mbox").mkdir()
    files = {
        "A.EML": ONE,
        "._A.EML": b"\0\5",
        "Saved.mbox/mbox": SEPARATOR + TWO,
        "U.S. Senate": SEPARATOR + TWO,
        "README": b"Hi",
        "b.txt": ONE,
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert read(tmp_path) == [ONE.strip(), TWO.strip(), TWO.strip()]


def test_an_eml_file_is_one_message_whatever_it_holds(tmp_path):
    (path := tmp_path / "a.eml").write_bytes(SEPARATOR + ONE + SEPARATOR + TWO)
    assert len(read(path)) == 1


@pytest.mark.parametrize(
    "header",
    [
        'X-Gmail-Labels: Inbox,"Presse, Köln"',
        'x-gmail-labels: Inbox,\r\n "Presse,\r\n Köln"',
        "X-Gmail-Labels: =?UTF-8?Q?Inbox,=22Presse,_K=C3=B6ln=22?=",
        "X-Gmail-Labels: =?UTF-8?B?SW5ib3gsIlByZXNzZSwg?=\r\n =?UTF-8?B?S8O2bG4i?=",
    ],
)
def test_takeout_labels_in_all_their_spellings(header):
    assert list(labels_of(f"X-GM-THRID: 1\r\n{header}\r\n".encode() + ONE).values()) == ["Inbox", "Presse, Köln"]


def test_a_label_line_in_the_body_is_no_label():
    assert labels_of(TWO + b"X-Gmail-Labels: Spam\n") == {}


def test_copies_share_a_fingerprint_and_different_messages_do_not():
    exported = SEPARATOR + b"X-Gmail-Labels: Reps\n" + ONE.replace(b"\nFrom the", b"\n>From the") + b"\n"
    assert fingerprint(exported.replace(b"\n", b"\r\n")) == fingerprint(ONE)
    others = (ONE.replace(b"Hello", b"Hullo"), ONE.replace(b"One", b"Uno"), ONE.replace(b"kim@", b"kit@"))
    assert len({fingerprint(raw) for raw in (ONE, *others)}) == 4
