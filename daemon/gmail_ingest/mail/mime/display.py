"""A message as a person reads it, however damaged."""

from gmail_ingest.mail.mime.attachments import attachments_of
from gmail_ingest.mail.mime.parts import MESSAGE_TYPES, Part, TreeReader
from gmail_ingest.mail.mime.readable import Readable
from gmail_ingest.mail.mime.reader import body_text, check_body, read_root, sender_of
from gmail_ingest.mail.problems import Reason, Unreadable

_HEADERS = ("From", "Date", "Subject", "To", "Cc")
_FEWEST_BYTES = 1000


def read_for_display(raw: bytes, *, is_cut: bool = False) -> Readable | None:
    """None where it is not mail, or its text does not decode. Of mail past a limit, the beginning."""
    try:
        root = read_root(raw)
        TreeReader().expand(root)
        check_body(root)
    except Unreadable as problem:
        if problem.reason is Reason.UNREADABLE_BODY or len(raw) < _FEWEST_BYTES:
            return None
        shorter = read_for_display(raw[: len(raw) // 2], is_cut=True)
        return shorter if shorter and shorter.text else None
    if not root.headers.block:
        return None
    # Without a sender, the page has nothing else to say whose mail it is.
    text = _with_attached(root, with_headers=sender_of(root.headers) is None)
    return Readable(text, tuple(attachments_of(root, is_cut=is_cut)), is_cut)


def _with_attached(root: Part, *, with_headers: bool) -> str:
    headers = [f"{name}: {value[:500]}" for name in _HEADERS if (value := root.headers.text(name.lower()))]
    texts = ["\n".join(headers) if with_headers else "", body_text(root, for_display=True)]
    for part in root.walk(into_messages=False):
        for attached in part.children if part.content_type in MESSAGE_TYPES else ():
            texts.append(f"---------- Attached message ----------\n{_with_attached(attached, with_headers=True)}")
    return "\n\n".join(filter(None, texts))
