"""Parts that hold a message's real content in another format: signed S/MIME and Outlook's winmail.dat."""

import base64
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

SIGNED = "application/pkcs7-mime"
WINMAIL = "application/ms-tnef"
UNWRAPPED = "application/x-gmail-ingest-unwrapped"  # what stored text holds in place of either
WRAPPER_TYPES = (SIGNED, WINMAIL, UNWRAPPED)

OMITTED_HEADER = "x-gmail-ingest-omitted"  # on a part whose bytes were left out: how many they were
FALLBACK = "fallback"  # the disposition of a text that counts only where the message has no other

_MAX_RTF_BYTES = 300_000  # Its decompressor takes about a second for this much.


def unwrap(content_type: str, data: bytes) -> bytes | None:
    """The content as one MIME part. None if it is encrypted or damaged, which leaves it an attachment."""
    try:
        if content_type == SIGNED:
            return _signed_content(data)
        return _winmail_content(data) if content_type == WINMAIL else data
    except MemoryError:
        raise
    except Exception:  # The libraries raise anything, `Exception` itself included.
        return None


def _signed_content(data: bytes) -> bytes | None:
    from asn1crypto.cms import ContentInfo

    envelope = ContentInfo.load(data)
    if envelope["content_type"].native != "signed_data":
        return None
    content = envelope["content"]["encap_content_info"]["content"].native
    return content if isinstance(content, bytes) else None


def _winmail_content(data: bytes) -> bytes:
    from tnefparse import TNEF

    parts = b"".join(b"--winmail\n%s\n" % part for part in _winmail_parts(TNEF(data, do_checksum=False)))
    return b"Content-Type: multipart/mixed; boundary=winmail\n\n%s--winmail--\n" % parts


def _winmail_parts(winmail: Any) -> Iterator[bytes]:
    if body := winmail.htmlbody or winmail.body or _rich_text(winmail):
        subtype = "html" if winmail.htmlbody else "plain"
        charset = "utf-8" if isinstance(body, str) else winmail.codepage or ""
        content = body.encode(errors="replace") if isinstance(body, str) else body
        yield _part(f"text/{subtype}; charset={charset}\nContent-Disposition: {FALLBACK}", content)
    for file in winmail.attachments:
        name = _file_name(file)
        headers = f"application/octet-stream\nContent-Disposition: attachment; filename*=utf-8''{quote(name, safe='')}"
        if name.lower().endswith((".vcf", ".eml")):
            yield _part(headers, file.data)
        else:
            yield _part(f"{headers}\n{OMITTED_HEADER}: {len(file.data)}", b"")


def _file_name(file: Any) -> str:
    try:
        name = file.long_filename()
    except UnicodeDecodeError:
        return ""
    return (name.decode(errors="replace") if isinstance(name, bytes) else str(name)).strip("\0")[:200]


def _rich_text(winmail: Any) -> str:
    from striprtf.striprtf import rtf_to_text

    if not 0 < len(winmail._rtfbody or b"") <= _MAX_RTF_BYTES:
        return ""
    return str(rtf_to_text(winmail.rtfbody.decode("latin-1"), errors="replace"))  # type: ignore[no-untyped-call]


def _part(content_type: str, content: bytes) -> bytes:
    return f"Content-Type: {content_type}\nContent-Transfer-Encoding: base64\n\n".encode() + base64.encodebytes(content)
