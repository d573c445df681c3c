"""Programs that write from an address that could be a person's."""

import re

from gmail_ingest.extract.fields import names
from gmail_ingest.extract.headers.mailboxes import BOT_WORDS, is_role, local_words
from gmail_ingest.extract.lexicon.words import words_of
from gmail_ingest.mail.mime.addresses import NamedAddress

_MARKED = re.compile(r"(?i:[\[(](?:bot|automated)[\])])|[a-z]Bot\b")
_PROGRAM = re.compile(
    r"(?i)\b(?:jenkins|travis|gitlab|github|circle) ?(?:ci|actions)\b|^jenkins$|\b(?:cron|mailer) daemon\b"
)


def is_bot(sender: NamedAddress) -> bool:
    """Bot, Le Bot and Talbot are surnames too."""
    name = sender.name[:200]
    if is_role(sender.email):
        return False  # People read it, whatever writes from it.
    if _PROGRAM.search(name):
        return True
    if "bot" not in f"{name} {sender.email}".lower() and "(automated)" not in name.lower():
        return False
    words = words_of(name)
    is_compound = any(word.endswith("bot") and word[:-3] in BOT_WORDS for word in (*words, *local_words(sender.email)))
    if is_compound or _MARKED.search(name):
        return True
    if words[-1:] not in (("bot",), ("robot",)):
        return False
    return BOT_WORDS.occurs_in(words) or not (names.is_person(name) or words[-2:-1] in (("le",), ("de",)))
