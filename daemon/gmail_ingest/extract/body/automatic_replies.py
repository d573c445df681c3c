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
    r"(?:no longer|nicht (?:mehr|langer)|\bne \w+ plus|ya no|\bleft|retired|quitte)((?: (?!and|und|et|y )[^\s,;]+){1,7})"
)
_THIS_EMPLOYER = re.compile(r"\b(?:here|company|firm|organi[sz]ation|unternehmen|societe|entreprise|empresa)\b")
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
        if _leaves_this_employer(folded, author) and _tells_of_departure(folded, author):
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
    found = next((sentence for sentence in sentences if _tells_of_departure(fold(sentence), author)), None)
    return Claim(Field.LEFT, "yes", line=found, rule="departure") if found else None


def _leaves_this_employer(sentence: str, author: NamedAddress) -> bool:
    """People also tell of a move by hand, from their new address."""
    if not (gone := _PLAINLY_GONE.search(sentence)):
        return False
    employer = "".join(folded_words(gone[1]))
    return bool(_THIS_EMPLOYER.search(gone[1])) or any(brand in employer for brand in brands_of(host_of(author.email)))


def _tells_of_departure(sentence: str, author: NamedAddress) -> bool:
    found = _DEPARTURE.search(sentence)
    if not found and (found := _DEPARTURE_OF.search(sentence)):
        owner = {*folded_words(author.name), *local_words(author.email), *_ANONYMOUS}
        name = folded_words(found[1])[-1:]
        if owner.isdisjoint(name) and not any(
            len(word) > 3 and word in author.email.partition("@")[0] for word in name
        ):
            return False
    return found is not None and not _CONDITION.search(sentence, 0, found.start())
