"""Whether a machine answered for someone, and whether it says that they have left."""

import re
from collections.abc import Sequence

from gmail_ingest.base.folding import fold, folded_words
from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.sentences import read_wordings, sentences_of
from gmail_ingest.extract.headers.mailboxes import brands_of, is_free_mail, is_role, local_words
from gmail_ingest.mail.mime.addresses import NamedAddress
from gmail_ingest.mail.mime.headers import Headers

_WORDS = read_wordings("automatic_replies")
_SUBJECT = re.compile(rf"\W*{_WORDS['subject']}")
_COURTESY = re.compile(rf"\W*{_WORDS['courtesy']}\W*")
_ABSENCE = re.compile(rf"\W*(?:{_WORDS['courtesy']}[,:] |please (?:note|be advised) that )?{_WORDS['absence']}\b")
_STAYS = rf"\b(?! {_WORDS['not_an_employer']}\b)"
_DEPARTURE = re.compile(rf"\b{_WORDS['departure']}{_STAYS}")
_DEPARTURE_OF = re.compile(rf"([\w'-]++)(?: \([^()]*\))? {_WORDS['departure_of']}{_STAYS}")
_RETURNING = re.compile(rf"\b{_WORDS['returning']}\b")
_CONDITION = re.compile(r"\b(?:if|when|once|after i|wenn|falls|si|cuando)\b")
_ANONYMOUS = frozenset(
    {"employee", "person", "recipient", "reach", "contact", "contacted", "mitarbeiter", "mitarbeiterin"}
)
_PLAINLY_GONE = re.compile(
    r"(?:no longer|nicht (?:mehr|langer)|\bne \w+ plus|ya no|\bleft|retired|quitte)"
    r"((?: (?!and|und|et|y )[^\s,;]+){1,7})"
)
_THIS_EMPLOYER = re.compile(rf"\b{_WORDS['employer']}\b")
_FOR_A_WHILE = re.compile(rf"\b{_WORDS['for_a_while']}\b")
_NEEDS_EMPLOYER = re.compile(r"\b(?:left|departed|quitte|dejado|at|with|for|a|au|en|con|para)$")
_OBJECT = re.compile(
    r" (?!(?:on|in|as|last|effective) )"
    r"(?:(?:the|this|my|our|la|le|el|mon|mi|est[ae]) |l')*(\w+)('s(?! office))?"
)
_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ\d]\w*")
_BEFORE_NAME = re.compile(r"mrs?|ms|dr|prof|frau|herr|m|mme|madame|monsieur|sra?|unfortunately|sadly|note|hello|hi")
_CHARACTERS_READ = 1200


def is_marked_automatic(headers: Headers, subject: str) -> bool:
    if headers.get("auto-submitted").lower().startswith("auto-replied") or "x-autoreply" in headers:
        return True
    if "x-autorespond" in headers or headers.raw("precedence").strip().lower() == b"auto_reply":
        return True
    return bool(_SUBJECT.match(fold(subject[:80])))


def reads_as_automatic(lines: Sequence[str], author: NamedAddress) -> bool:
    """For a reply that lacks the marks of one. It greets nobody by name, and comes to the point at once."""
    for sentence in sentences_of(lines, 300):
        if _ABSENCE.match(folded := fold(sentence)):
            return True
        if _leaves_this_employer(folded, author) and _tells_of_departure(sentence, author):
            return True
        if not _COURTESY.fullmatch(folded):
            break
    return False


def read_departure(lines: Sequence[str], author: NamedAddress) -> Claim | None:
    """For an automatic reply. A shared mailbox outlasts its staff, and a private one goes with its owner."""
    if is_role(author.email) or is_free_mail(author.email):
        return None
    sentences = list(sentences_of(lines, _CHARACTERS_READ))
    if _RETURNING.search(fold(" ".join(sentences))):
        return None
    found = next((sentence for sentence in sentences if _tells_of_departure(sentence, author)), None)
    return Claim(Field.LEFT, "yes", line=found, rule="departure") if found else None


def _leaves_this_employer(sentence: str, author: NamedAddress) -> bool:
    """People also tell of a move by hand, from their new address."""
    if not (gone := _PLAINLY_GONE.search(sentence)):
        return False
    employer = "".join(folded_words(gone[1]))
    return bool(_THIS_EMPLOYER.search(gone[1])) or any(brand in employer for brand in brands_of(host_of(author.email)))


def _tells_of_departure(sentence: str, author: NamedAddress) -> bool:
    folded = fold(sentence)
    capitalised = {word for written in _CAPITALISED.findall(sentence) for word in folded_words(written)}
    found = _DEPARTURE.search(folded)
    if not found and (found := _DEPARTURE_OF.search(folded)) and not _is_owner(found, capitalised, author):
        return False
    if not found or _CONDITION.search(folded, 0, found.start()) or _FOR_A_WHILE.search(folded):
        return False
    if not _NEEDS_EMPLOYER.search(found[0]) or not (left := _OBJECT.match(folded, found.end())):
        return True
    is_named = left[1] in capitalised and not left[2]  # not "Dana's number"
    return is_named or bool(_THIS_EMPLOYER.match(left[1])) or left[1] in brands_of(host_of(author.email))


def _is_owner(found: re.Match[str], capitalised: set[str], author: NamedAddress) -> bool:
    """Whether the one who has left is the address's owner, and not a colleague of theirs."""
    owner = {*folded_words(author.name), *local_words(author.email)}
    *given, name = folded_words(found.string[: found.end(1)])[-2:] or [""]
    if name in _ANONYMOUS:
        return True
    if author.name and any(
        word in capitalised and word not in owner and not _BEFORE_NAME.fullmatch(word) for word in given
    ):
        return False
    return name in owner or (len(name) > 3 and name in author.email.partition("@")[0])
