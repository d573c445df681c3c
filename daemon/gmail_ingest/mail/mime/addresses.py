"""Addresses in headers and in running text."""

import email.utils
import re
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from stringzilla import contains

from gmail_ingest.base.text import holds_any
from gmail_ingest.mail.mime.headers import ENCODED_WORD, decode_words

MAX_ADDRESS_LENGTH = 254

# Scripts without spaces run straight into an address, so letters beyond Latin count only in headers.
_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ"
_DOMAIN = re.compile(rf"@(?:[{_LETTER}][{_LETTER}-]{{0,62}}+\.){{1,10}}(?:xn--[a-z0-9-]+|[A-Za-z]{{2,24}}+)(?![0-9@])")
_LOCAL_BACKWARDS = re.compile(rf"[{_LETTER}_.+'%=*#&$-]++")
# kim@acme.example.Thanks, where a space was lost
_NEXT_SENTENCE = re.compile(r"(\.[a-z]{2,}(?=\.)|\.(?:com|org|net|edu|gov))\.?(?!Com|Org|Net|Edu|Gov|Uk)[A-Z][a-z]+$")
# Kim Lee--kim@acme.example. Two hyphens belong to an address only where nothing shows it to be part of a sentence.
_BEFORE_A_DASH = re.compile(r"(?:(?<=\w )|(?=[A-Z][a-z]))[\w'-]*?\w--+(?=\w)")
_MAX_LOCAL = 150
_LEADING_MARKS = ".+'%=*#&$-_"

_AT_WORD = r" ?(?i:at|ät|@|arobase|arroba) ?[\])}>]"
_DOT = re.compile(r" ?[\[({<] ?(?:dot|punkt|point|punto|\.) ?[\])}>] ?| dot ", re.IGNORECASE)
_SPELLED_DOMAIN = rf"(?:[\w-]{{1,63}}+(?:\.|(?i:{_DOT.pattern}))){{1,6}}[A-Za-z]{{2,24}}\b"
_BRACKETED_AT = {bracket: re.compile(re.escape(bracket) + _AT_WORD) for bracket in "[({<"}  # fast literal searches
_SPELLED_LOCAL = rf"(?<![\w.+-])((?>[\w+-]{{1,64}}+(?:\.|(?i:{_DOT.pattern}))?){{1,5}}+)"
_SPELLED = re.compile(rf"{_SPELLED_LOCAL} ?[\[({{<]{_AT_WORD} ?({_SPELLED_DOMAIN})")
_SPOKEN = re.compile(
    r"(?<![\w.+-])((?:[\w+-]{1,64}+ (?:dot|DOT) ){0,3}[\w.+-]{1,64}+) (?:at|AT) "
    r"((?:[\w-]{1,63}+(?:\.| dot | DOT )){1,5}[A-Za-z]{2,10}\b)"
)
_BARE_DOMAIN = r"(?=(?!www\.)(?:[a-z0-9-]{1,63}+\.){1,4}[a-z]{2,10}+\.?(?![^\s,;)>\]]))"
_BARE_AT = re.compile(rf" (?:at|AT) {_BARE_DOMAIN}")
_BARE_SMALL_AT = re.compile(rf"at (?<= at ){_BARE_DOMAIN}")  # a fast literal search
_BARE_LOCAL = re.compile(
    r"(?:(?P<label>(?i:e-?mail|contact) ?: ?)|[,:] | at |[(<\[]|  )(?!us$|me$)(?P<local>[a-z][a-z0-9._-]{1,40})$"
)
_CAPITALISED = re.compile(r"\b[A-Z][a-z]{2,}")
_GROUPED = re.compile(r"\{ ?([\w.-]{1,64}+(?: ?[,|] ?[\w.-]{1,64}+){0,11}) ?\}@((?:[\w-]{1,63}+\.){1,5}[a-z]{2,10})")

# Newer Pythons drop a whole list for one bad entry unless told not to; older ones lack the argument.
_LENIENT = {"strict": False} if getattr(email.utils, "supports_strict_parsing", False) else {}
_AS_ENCODED = {ord(mark): f"={ord(mark):02X}" for mark in '<>()[]@,;:"\\'}
_WORDS = r'(?>\([^()]*+\)|[^"<>@])*+'
_NAMED = re.compile(
    r'"(?>[^"\\]|\\.)*+"|<[^<>]*+>?[\s,;]*+'  # left as they are
    rf'|(?P<name>{_WORDS}(?>@(?>\([^()]*+\)|[^"<>@,;])*+){{0,3}}+)(?=<)'  # Lee, Kim <kim@acme.example>
    r'|(?P<before>[^"<>@(]*\s|)(?P<bare>[^\s"<>(),;:@]++@[^\s"<>(),;]++)(?!\s*+\()[\s,;]*+'  # Kim kim@acme.example
    rf"|{_WORDS}(?:@[^\s<>(),;]*+(?:\s*+\([^()]*+\))?[\s,;]*+)?"
)
# Nearly every From, which the library takes twenty times as long to read.
_PLAIN_MAILBOX = re.compile(
    r'(?:"(?P<quoted>[^"\\<=]*+)" ?|(?P<name>[\w .\'-]*+))<(?P<address>[\w+=-]++(?>\.[\w+=-]++)*+@[\w.-]++)>'
)
_HEADER_ADDRESS = re.compile(r'(?:"[^"\x00-\x1f]+"|[^\x00-\x20\x7f@<>(),;:"\[\]\\]+)@(?:[\w.-]+|\[[\w.:]+\])')
_MAX_MAILBOX_HEADER = 4000


class NamedAddress(NamedTuple):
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
            if "--" in address and (dash := _BEFORE_A_DASH.match(text, start, at)):
                address, start = address[dash.end() - start :], dash.end()
            yield Found(address.lower(), start, start + len(address))


def _trim(backwards: str, domain: str) -> str:
    local = backwards.partition("..")[0][::-1].lstrip(_LEADING_MARKS)
    address = local + (domain if domain.islower() else _NEXT_SENTENCE.sub(itemgetter(1), domain))
    return address if local and len(address) <= MAX_ADDRESS_LENGTH else ""


def unspell(text: str) -> str:
    """Turns `kim [at] acme [dot] example` into an address, and `{kim,sam}@acme.example` into two."""
    if contains(text, "}@"):
        text = _GROUPED.sub(_spread, text)
    text = _join_bare_ats(text)
    if not _may_be_spelled(text):
        return text
    return "\n".join(_unspell_line(line) if _may_be_spelled(line) else line for line in text.split("\n"))


def _spread(grouped: re.Match[str]) -> str:
    return ", ".join(f"{local}@{grouped[2]}" for local in re.split("[ ,|]+", grouped[1]))


def _join_bare_ats(text: str) -> str:
    """`klee at acme.example` reads like "editor at acme.example", so it needs a label, or the name just before."""

    def joined(at: re.Match[str]) -> str:
        line = text[max(at.start() - 120, 0) : at.start()].rpartition("\n")[2]
        if not (local := _BARE_LOCAL.search(line)):
            return at[0]
        names = _CAPITALISED.findall(line, 0, local.start())
        is_meant = local["label"] or at[0] == " AT " or any(name.lower() in local["local"] for name in names[-8:])
        return "@" if is_meant else at[0]

    return _BARE_AT.sub(joined, text) if contains(text, " AT ") or _BARE_SMALL_AT.search(text) else text


def _may_be_spelled(text: str) -> bool:
    if holds_any(text, (" dot", " DOT")):
        return True
    return any(_BRACKETED_AT[mark].search(text) for mark in filter(text.__contains__, _BRACKETED_AT))


def _unspell_line(line: str) -> str:
    return _SPOKEN.sub(lambda found: _join(found) if " " in found[2] else found[0], _SPELLED.sub(_join, line))


def _join(spelled: re.Match[str]) -> str:
    return _DOT.sub(".", f"{spelled[1]}@{spelled[2]}")


def parse_mailboxes(header: str) -> list[NamedAddress]:
    """The mailboxes of From or Reply-To. The good ones are kept beside a bad one."""
    if len(header) > _MAX_MAILBOX_HEADER:
        half = _MAX_MAILBOX_HEADER // 2
        header = f"{header[:half]} {header[-half:]}".replace('"', "")
    mailboxes = _mailboxes(header)
    if not mailboxes and "=?" in header:  # Some senders encode the address along with the name.
        mailboxes = _mailboxes(decode_words(header))
    return list(mailboxes)


@lru_cache(maxsize=256)
def _mailboxes(header: str) -> tuple[NamedAddress, ...]:
    try:
        if plain := _PLAIN_MAILBOX.fullmatch(header):
            pairs = [(plain["quoted"] or plain["name"] or "", plain["address"])]
        else:
            pairs = email.utils.getaddresses([_with_names_quoted(header)], **_LENIENT)
    except RecursionError:  # on hundreds of nested comments or groups
        return ()
    mailboxes = []
    for name, address in pairs:
        address = address.strip("'").rstrip(".").lower()
        if len(address) <= MAX_ADDRESS_LENGTH and _HEADER_ADDRESS.fullmatch(address):
            mailboxes.append(NamedAddress(address, decode_words(" ".join(name.split()))))
    return tuple(mailboxes)


def _with_names_quoted(header: str) -> str:
    """Senders leave names unquoted, and `dana@other.example <kim@acme.example>` must not read as from Dana."""
    header = ENCODED_WORD.sub(lambda word: word[0].translate(_AS_ENCODED), header)
    if header.replace('\\"', "").count('"') % 2:
        header = header.replace('"', "")
    return _NAMED.sub(_quote_name, header.replace("<mailto:", "<").replace("<<", "<"))


def _quote_name(found: re.Match[str]) -> str:
    if found["bare"]:
        return f'"{email.utils.quote(found["before"])}" <{found["bare"]}>,'
    return f'"{email.utils.quote(found["name"])}"' if found["name"] else found[0]
