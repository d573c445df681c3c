"""What a worker answers when asked to show a message. Apart from display.py, whose parsers the daemon is spared."""

from typing import NamedTuple

from gmail_ingest.mail.mime.attachments import Attachment


class Readable(NamedTuple):
    text: str
    attachments: tuple[Attachment, ...]
    is_cut: bool  # More follows than was read.
