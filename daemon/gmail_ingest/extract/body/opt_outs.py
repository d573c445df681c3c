"""A person's own request to get no more mail. A false one hides a contact from exports, so doubt means no."""

import re
from collections.abc import Sequence
from functools import cache

from gmail_ingest.base.folding import fold
from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.body.sentences import read_wordings, sentences_of

_WORDS = read_wordings("opt_outs")
_ALONE = re.compile(
    rf"\W*(?:(?:please|bitte)\W+)?{_WORDS['alone']}(?:\W+(?:please|bitte|svp|por favor|thanks))?[\s.!]*"
)
_DOUBT = re.compile(rf'\b{_WORDS["doubt"]}\b|["“”«»„]|https?:')
# Every request has one of these, and most mail has none.
_CUE = re.compile(
    r"list|subscri|\bopt|\bstop|quit|cease|\bno (?:more|further|longer)"
    r"|(?:n'?t|not|never) (?:ever|e-?mail|mail|cont|wri|mess|send|w[ai])|remov|take|delet|drop"
    r"|verteiler|newsletter|datenbank|keine|nicht (?:mehr|wieder)|\bmeld|\bplus\b|\bdes[ai]|arrete|cesse"
    r"|fichier|\bbase|baja|boletin|\bno (?:me|quiero|deseo|vuelva)|\bdej"
)
_CLAUSE_END = re.compile(r" ?[,;] ?| [-–—]+ | (?:but|so|aber|mais|pero) ")
_CONJUNCTION = re.compile(r" (?:and|und|et|y) ")
_YOURS = re.compile(r"\b(?:your|ihre[mnr]?|eure[mnr]?|votre|vos|sus?)\b")
_POLITE = re.compile(r"\b(?:please|kindly|i|bitte|ich|merci|veuillez|je|favor|quiero|deseo)\b")
_CHARACTERS_READ = 2000
_OPENING_CHARACTERS = 200
_SHORT_MESSAGE_WORDS = 12


@cache
def _request() -> re.Pattern[str]:
    request = _WORDS["request"].replace("{list}", _WORDS["list"]).replace("{mail}", _WORDS["mail"])
    return re.compile(rf"[¿¡*\s]*(?:{_WORDS['lead']} ){{0,5}}{request}(?: {_WORDS['tail']}){{0,3}}[\s.!?*]*")


def read_opt_out(lines: Sequence[str], subject: str, *, to_a_list: bool) -> Claim | None:
    """`lines` are the author's own, above the signature. On a mailing list, "this list" is not the reader's."""
    first = next((line for line in lines if line), "")
    if not to_a_list and sum(len(line.split()) for line in lines[:50]) <= _SHORT_MESSAGE_WORDS:
        for line in (first, subject):
            if _ALONE.fullmatch(fold(line[:100])) and not any("?" in line for line in lines[:50]):
                return Claim(Field.OPTED_OUT, "yes", line=line, rule="opt_out_word")
    if not _CUE.search(fold(" ".join([subject, *lines[:100]])[: _CHARACTERS_READ + len(subject)])):
        return None
    position = -len(subject)
    for sentence in (subject, *sentences_of(lines, _CHARACTERS_READ)):
        folded = fold(sentence)
        # Further down, a bare "Remove me from this list" is the text of the sender's own unsubscribe link.
        is_meant = (
            (position < _OPENING_CHARACTERS and sentence[-1:] in ".!?")
            or position <= len(first)
            or _POLITE.search(folded)
        )
        position += len(sentence)
        if is_meant and _asks(folded) and (not to_a_list or _YOURS.search(folded)):
            return Claim(Field.OPTED_OUT, "yes", line=sentence, rule="opt_out_request")
    return None


def _asks(sentence: str) -> bool:
    if not _CUE.search(sentence):
        return False
    clauses = _CLAUSE_END.split(sentence)
    clauses += [part for clause in clauses if len(parts := _CONJUNCTION.split(clause)) > 1 for part in parts]
    return any(map(_request().fullmatch, clauses)) and not _DOUBT.search(sentence)
