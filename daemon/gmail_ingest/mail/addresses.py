"""Addresses in headers and in running text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gmail_ingest.mail.headers import ENCODED_WORD, decode_words

MAX_ADDRESS_LENGTH = 254

# Scripts without spaces run straight into an address, so letters beyond Latin count only in headers.
_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ"
_DOMAIN = re.compile(rf"@(?:[{_LETTER}][{_LETTER}-]{{0,62}}+\.){{1,10}}(?:xn--[a-z0-9-]+|[A-Za-z]{{2,24}}+)(?![0-9@])")
_LOCAL_BACKWARDS = re.compile(rf"[{_LETTER}_.+'%=*#&$-]++")
# kim@acme.example.Thanks, where a space was lost
_NEXT_SENTENCE = re.compile(r"(\.[a-z]{2,}(?=\.)|\.(?:com|org|net|edu|gov))\.?(?!Com|Org|Net|Edu|Gov|Uk)[A-Z][a-z]+$")
_MAX_LOCAL = 150
_LEADING_MARKS = ".+'%=*#&$-_"

_AT_WORD = r" ?(?i:at|ät|@|arobase|arroba) ?[\])}]"
_DOT = re.compile(r" ?[\[({<] ?(?:dot|punkt|point|punto|\.) ?[\])}>] ?| dot ", re.IGNORECASE)
_SPELLED_DOMAIN = rf"(?:[\w-]{{1,63}}+(?:\.|(?i:{_DOT.pattern}))){{1,6}}[A-Za-z]{{2,24}}\b"
_BRACKETED_AT = [re.compile(re.escape(bracket) + _AT_WORD) for bracket in "[({"]  # Each is a fast literal search.
_SPELLED_LOCAL = rf"(?<![\w.+-])((?:[\w+-]{{1,64}}+(?:\.|(?i:{_DOT.pattern}))?){{1,5}}+)"
_SPELLED = re.compile(rf"{_SPELLED_LOCAL} ?[\[({{]{_AT_WORD} ?({_SPELLED_DOMAIN})")
_SPOKEN = re.compile(
    r"(?<![\w.+-])([\w.+-]{1,64}+) (?:at|AT) ((?:[\w-]{1,63}+(?:\.| dot | DOT )){1,5}[A-Za-z]{2,10}\b)"
)

_TOKEN = re.compile(
    rf'(?P<word>{ENCODED_WORD})|"(?P<quoted>(?:[^"\\]|\\.)*+)"|\((?P<comment>(?:[^()\\]|\\.|\([^()]*+\))*+)\)'
    r'|<(?P<angle>[^<>]*+)>?|(?P<end>[,;])|(?P<atom>[^\s"(<,;]++|\S)'
)
_COMMENT = re.compile(r"\((?:[^()\\]|\\.)*+\)")
_HEADER_ADDRESS = re.compile(r'(?:"[^"\x00-\x1f]+"|[^\x00-\x20\x7f@<>(),;:"\[\]\\]+)@(?:[\w.-]+|\[[\w.:]+\])')
_MAX_MAILBOX_HEADER = 4000


class Mailbox(NamedTuple):
    email: str  # lower case
    name: str  # as displayed


class Found(NamedTuple):
    email: str
    start: int
    end: int


def find_addresses(text: str) -> Iterator[Found]:
    """Looks backwards from each @, which is many times faster than trying a pattern at each letter."""
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        backwards = _LOCAL_BACKWARDS.match(text[max(at - _MAX_LOCAL, 0) : at][::-1])
        if backwards and (address := _trim(backwards[0], domain[0])):
            start = at - address.index("@")
            yield Found(address.lower(), start, start + len(address))


def distinct_addresses(text: str) -> set[str]:
    """The same addresses without their places, for less work where they repeat."""
    candidates = {
        (backwards[0], domain[0])
        for domain in _DOMAIN.finditer(text)
        if (backwards := _LOCAL_BACKWARDS.match(text[max((at := domain.start()) - _MAX_LOCAL, 0) : at][::-1]))
    }
    return {address.lower() for candidate in candidates if (address := _trim(*candidate))}


def _trim(backwards: str, domain: str) -> str:
    local = backwards.partition("..")[0][::-1].lstrip(_LEADING_MARKS)
    address = local + (domain if domain.islower() else _NEXT_SENTENCE.sub(r"\1", domain))
    return address if local and len(address) <= MAX_ADDRESS_LENGTH else ""


def unspell(text: str) -> str:
    """Turns `kim [at] acme [dot] example` into an address."""
    if not _may_be_spelled(text):
        return text
    return "\n".join(_unspell_line(line) if _may_be_spelled(line) else line for line in text.split("\n"))


def _may_be_spelled(text: str) -> bool:
    return " dot " in text or " DOT " in text or any(pattern.search(text) for pattern in _BRACKETED_AT)


def _unspell_line(line: str) -> str:
    return _SPOKEN.sub(lambda found: _join(found) if " " in found[2] else found[0], _SPELLED.sub(_join, line))


def _join(spelled: re.Match[str]) -> str:
    return _DOT.sub(".", f"{spelled[1]}@{spelled[2]}")


def parse_mailboxes(header: str) -> list[Mailbox]:
    """The mailboxes of From or Reply-To. Unlike the standard library, it keeps the good ones beside a bad one."""
    if len(header) > _MAX_MAILBOX_HEADER:
        half = _MAX_MAILBOX_HEADER // 2
        header = f"{header[:half]} {header[-half:]}".replace('"', "")
    mailboxes = _mailboxes(header)
    if not mailboxes and "=?" in header:  # Some senders encode the address along with the name.
        mailboxes = _mailboxes(decode_words(header))
    return mailboxes


def _mailboxes(header: str) -> list[Mailbox]:
    mailboxes: list[Mailbox] = []
    words: list[str] = []  # of the display name
    bare: str | None = None  # an address without brackets; it is only a name if one in brackets follows
    closed = False
    for token in _TOKEN.finditer(header + (">," if header.rfind("<") > header.rfind(">") else ",")):
        kind = token.lastgroup or ""
        value = token[kind]
        if kind == "angle":
            if email := _address(value):
                mailboxes.append(Mailbox(email, _display(words)))
                words, bare, closed = [], None, True
        elif kind == "end":
            if bare:
                mailboxes.append(Mailbox(bare, _display(words).removeprefix("(").removesuffix(")")))
            if bare or closed:
                words, bare, closed = [], None, False
            elif words:  # Lee, Kim <kim@acme.example>
                words[-1] += value
        elif kind == "atom" and "@" in value and (email := _address(value)):
            bare = bare or email
        else:
            words.append(f"({value})" if kind == "comment" else value)
    return mailboxes


def _address(text: str) -> str | None:
    if "(" in text:
        text = _COMMENT.sub("", text)
    if '"' not in text:
        text = "".join(text.split())
    text = text.rpartition(":")[2].strip("' >").rstrip(".").lower()  # after a route, a group's name or mailto:
    return text if len(text) <= MAX_ADDRESS_LENGTH and _HEADER_ADDRESS.fullmatch(text) else None


def _display(words: list[str]) -> str:
    name = " ".join(words)
    return decode_words(re.sub(r"\\(.)", r"\1", name) if "\\" in name else name).strip()
