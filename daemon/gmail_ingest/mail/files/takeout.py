"""The labels that a Google Takeout export records in each message."""

import csv
import email.policy
import re
from functools import lru_cache

from gmail_ingest.base.wording import printable
from gmail_ingest.mail.header_block import split_message
from gmail_labels.labels import label_key

_HEADER = re.compile(rb"(?i)x-gmail-labels:([^\n]*(?:\n[ \t][^\n]*)*)")
_LONGEST_HEADER = 20_000

# Takeout writes Gmail's own labels in the account's language.
SPAM = frozenset({"spam", "correo no deseado", "спам", "迷惑メール", "垃圾邮件", "垃圾郵件", "스팸함", "skräppost"})
DRAFTS = frozenset(
    {"draft", "drafts", "entwurf", "entwürfe", "brouillon", "brouillons", "borrador", "borradores", "bozza", "bozze"}
    | {"rascunho", "rascunhos", "concepten", "utkast", "wersje robocze", "черновики", "下書き", "草稿", "임시보관함"}
)
SENT = frozenset(
    {"sent", "gesendet", "envoyé", "envoyés", "messages envoyés", "enviado", "enviados", "inviati", "posta inviata"}
    | {"verzonden", "skickat", "wysłane", "отправленные", "送信済み", "已发送"}
)


def labels_of(raw: bytes) -> dict[str, str]:
    """Each label's name by its key."""
    head, _ = split_message(raw)
    start = head.lower().find(b"\nx-gmail-labels:")
    found = _HEADER.match(head, start + 1) if start >= 0 else None
    return _parse(found[1][:_LONGEST_HEADER]) if found else {}


@lru_cache(maxsize=1024)
def _parse(value: bytes) -> dict[str, str]:
    unfolded = " ".join(value.decode(errors="replace").split())
    decoded = printable(email.policy.default.header_factory("x-gmail-labels", unfolded))
    names = (name.strip() for row in csv.reader([decoded], skipinitialspace=True) for name in row)
    return {label_key(name): name for name in names if name}
