"""A message's texts, wherever they are, and the message written anew without an erased person."""

import base64
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from html import unescape

from gmail_ingest.mail.fingerprint import fingerprint, fingerprint_header
from gmail_ingest.mail.limits import MAX_TEXT_CHARACTERS
from gmail_ingest.mail.mime.addresses import parse_mailboxes, unspell
from gmail_ingest.mail.mime.charsets import decode
from gmail_ingest.mail.mime.headers import decode_words
from gmail_ingest.mail.mime.markup import html_to_text
from gmail_ingest.mail.mime.parts import MESSAGE_TYPES, Part, TreeReader
from gmail_ingest.mail.mime.reader import body_text, read_root
from gmail_ingest.mail.mime.wrappers import OMITTED_HEADER
from gmail_ingest.mail.problems import Unreadable

UNREAD_FILE = "\0"  # stands for the text of a picture, a recording or a scan

_HEADER = re.compile(rb"^([!-9;-~]++)[ \t]*+:(.*+(?>\n[ \t].*+)*+)", re.MULTILINE)
# They describe the bytes that go, or are pictures.
_LEFT_OUT = re.compile(rb"(?i)content-|x-gmail-ingest-|(?:x-)?face$|autocrypt")
_NEVER_TEXT = ("image/", "audio/", "video/")
_FOLD = re.compile(r"\r?\n[ \t]")
_JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_OFFICE_BREAK = re.compile(r"</(?:\w+:)?(?:p|si|c|tc)>")
_TAG = re.compile(r"<[^<>]*+>")
_MOST_UNZIPPED = 20_000_000
_BAD_ZIP = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError)
_BOUNDARY = "=_erasure_"


def read_tree(raw: bytes) -> Part | None:
    """None if it is past a limit."""
    try:
        TreeReader().expand(root := read_root(raw))
    except Unreadable:
        return None
    return root


def texts_in(
    root: Part, shown: str | None = None, *, with_attachments: bool = True, with_html: bool = True
) -> Iterator[str]:
    """`shown` is the body's text, where that has been worked out already."""
    yield from (mailbox.email for mailbox in parse_mailboxes(root.headers.get("reply-to")))  # however damaged
    for part in root.walk(into_messages=True):
        yield decode_words(decode(part.headers.block, likely=root.headers.likely_charset))
        if part is not root or not part.is_body:
            yield part.file_name
        if part.children or not (part.is_read or (with_attachments and not part.headers.raw(OMITTED_HEADER))):
            continue
        if part.content_type.startswith(_NEVER_TEXT):
            yield UNREAD_FILE
        elif part.content_type == "text/html":
            if not with_html:
                continue
            is_shown = shown is not None and part is root and len(part.text) < MAX_TEXT_CHARACTERS
            yield unspell(shown or "") if is_shown else unspell(html_to_text(part.text))
        elif part.is_body:
            yield unspell(part.text.replace("\r\n", "\n").strip("\n"))  # As `rewritten` has it, so it is searched once.
        else:
            yield _file_text(part)


def sources_in(root: Part, *, with_attachments: bool = True) -> Iterator[str]:
    """HTML as it is written. Its links may hold an address that no reader sees."""
    for part in root.walk(into_messages=True):
        if part.content_type == "text/html" and (with_attachments or part.is_read):
            yield part.text


def rewritten(root: Part, raw: bytes, blank: Callable[[str], str], stand_in: str | None = None) -> bytes:
    """Its headers and its text, as extraction reads them. Of attachments, names and sizes alone."""
    message = _message(root, blank, 0)
    sender = b"From: %s\n" % stand_in.encode() if stand_in else b""  # The topmost header counts.
    return fingerprint_header(fingerprint(raw)) + sender + message


def _file_text(part: Part) -> str:
    if (data := part.data()).startswith(b"PK\x03\x04"):
        return _zipped_text(data)
    if not part.is_read and b"%PDF-" in data[:1024]:
        return _pdf_text(data)
    if part.content_type in ("text/vcard", "text/calendar"):
        return _FOLD.sub("", part.text)
    text = decode(data, part.parameters.get("charset", ""))
    return _JSON_ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text) if "\\" in text else text


def _pdf_text(data: bytes) -> str:
    import pypdfium2  # Few messages have one.

    with suppress(pypdfium2.PdfiumError), closing(pypdfium2.PdfDocument(data)) as document:
        texts = []
        for page in document:
            with closing(page):
                texts.append(page.get_textpage().get_text_bounded())
        return "\n".join(texts).strip() or UNREAD_FILE
    return UNREAD_FILE


def _zipped_text(data: bytes) -> str:
    """Word and Excel files are zips of XML."""
    texts, left = [], _MOST_UNZIPPED
    with suppress(*_BAD_ZIP), zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if left > 0 and name.lower().endswith((".xml", ".rels", ".csv", ".json", ".txt", ".vcf")):
                with archive.open(name) as member:
                    left -= len(content := member.read(left))
                text = decode(content)
                texts.append(unescape(_TAG.sub("", _OFFICE_BREAK.sub("\n", text))) if name.endswith(".xml") else text)
    return "\n".join(texts)


def _message(root: Part, blank: Callable[[str], str], depth: int) -> bytes:
    headers = b"".join(_headers(root, blank))
    parts = [_text_part("text/plain", blank(unspell(body_text(root))))]
    for part in root.walk(into_messages=False):
        if part.content_type in MESSAGE_TYPES:
            parts += (b"Content-Type: message/rfc822\n\n" + _message(m, blank, depth + 1) for m in part.children)
        elif part.children or part.is_body:
            continue
        elif part.is_read and (text := _file_text(part)) and (blank(text) == text or part.content_type != "text/vcard"):
            parts.append(_text_part(part.content_type, blank(text)))
        else:
            parts.append(_stub(part, blank))
    if len(parts) == 1 and root.content_type != "multipart/report":
        return headers + parts[0]
    kind = "mixed"
    if root.content_type == "multipart/report":
        kind = f"report; report-type={_quoted(root.parameters.get('report-type', ''))}"
    boundary = f"{_BOUNDARY}{depth}_".encode()
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b'%sContent-Type: multipart/%s; boundary="%s"\n\n%s--%s--\n' % (
        *(headers, kind.encode(errors="replace"), boundary, body, boundary),
    )


def _headers(root: Part, blank: Callable[[str], str]) -> Iterator[bytes]:
    """One that does not hold the person stays byte for byte."""
    for name, value in _HEADER.findall(root.headers.block):
        if not _LEFT_OUT.match(name):
            text = " ".join(decode_words(decode(value, likely=root.headers.likely_charset)).split())
            is_clean = (blanked := blank(text)) == text
            is_kept = is_clean and value.isascii()  # Other bytes were in the charset of the body that goes.
            yield b"%s:%s\n" % (name, value.rstrip() if is_kept else f" {blanked}".encode(errors="replace"))


def _text_part(content_type: str, text: str) -> bytes:
    data = f"{text}\n".encode(errors="replace")
    head = f"Content-Type: {content_type}; charset=utf-8\n".encode()
    if _BOUNDARY in text:
        return head + b"Content-Transfer-Encoding: base64\n\n" + base64.encodebytes(data)
    return head + b"\n" + data


def _stub(part: Part, blank: Callable[[str], str]) -> bytes:
    content_type = "application/octet-stream" if part.is_read else part.content_type
    return (
        f"{OMITTED_HEADER}: {part.size}\nContent-Type: {content_type}\n"
        f"Content-Disposition: attachment; filename={_quoted(blank(part.file_name))}\n\n"
    ).encode(errors="replace")


def _quoted(text: str) -> str:
    return '"' + " ".join(re.sub(r'["\\]', " ", text).split()) + '"'
