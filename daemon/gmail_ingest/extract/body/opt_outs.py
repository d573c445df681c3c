"""A person's own request to get no more mail. A false one hides a contact from exports, so doubt means no."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import islice

from gmail_ingest.base.folding import fold
from gmail_ingest.base.text import holds_any
from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.body.sentences import read_wordings, sentences_of

_WORDS = read_wordings("opt_outs")
_GREETING = r"(?:hi|hello|hey|dear|hallo|bonjour|hola)(?: \w+)?"
_PLEASE = r"(?:please|pls|bitte|svp|por favor)"
_ALONE = re.compile(rf"\W*(?:{_GREETING}, )?(?:{_PLEASE}\W+)?{_WORDS['alone']}(?:\W+(?:{_PLEASE}|thanks))?[\s.!]*")
_FRAME = re.compile(rf"(?:{_GREETING}|thanks?(?: you)?|danke|merci|gracias|sent from my .*|get outlook for .*|-+)\W*")
_OCCASION = re.compile(rf"\b{_WORDS['occasion']}\b")
_DOUBT = re.compile(rf'\b{_WORDS["doubt"]}\b|["“”«»„]|https?:')
# Every request has one of these. As one pattern they would take eight times as long to look for.
_CUE_STEMS = (
    *("list", "subscri", "quit", "cease", "remov", "take", "delet", "drop", "lose my", "rather not", "prefer not"),
    *("opt", "stop", "no more", "no further", "no longer", "base"),
    *("verteiler", "newsletter", "datenbank", "keine", "nicht mehr", "nicht wieder", "meld"),
    *("arrete", "cesse", "fichier", "plus", "desa", "desi"),
    *("baja", "boletin", "no me", "no quiero", "no deseo", "no vuelva", "dej"),
)
_CUE_NEGATION = re.compile(r"n(?:'?t|ot|ever) (?:ever|e-?mail|mail|cont|wri|mess|send|w[ai])")
_CLAUSE_END = re.compile(r" ?[,;] ?| [-–—]+ | (?:but|so|aber|mais|pero) ")
_CONJUNCTION = re.compile(r" (?:and|und|et|y) ")
_YOURS = re.compile(r"\b(?:your|ihre[mnr]?|eure[mnr]?|votre|vos|sus?)\b")
_POLITE = re.compile(r"\b(?:please|kindly|i|bitte|ich|merci|veuillez|je|favor|quiero|deseo)\b")
_CHARACTERS_READ = 2000
_LINES_READ = 100


@cache
def _request() -> re.Pattern[str]:
    request = _WORDS["request"].replace("{list}", _WORDS["list"]).replace("{mail}", _WORDS["mail"])
    return re.compile(rf"[¿¡*\s]*(?:{_WORDS['lead']} ){{0,5}}{request}(?: {_WORDS['tail']}){{0,3}}[\s.!?*]*")


def read_opt_out(lines: Sequence[str], subject: str, email: str, *, to_a_list: bool) -> Claim | None:
    """`lines` are the author's own, above the signature. On a mailing list, "this list" is not the reader's."""
    lines = lines[:_LINES_READ]
    if not to_a_list and (word := _single_word(lines, subject)):
        return Claim(Field.OPTED_OUT, "yes", line=word, rule="opt_out_word")
    whole = fold(" ".join([subject, *lines])[: _CHARACTERS_READ + len(subject)])
    if not _has_cue(whole):
        return None
    sentences = [subject, *sentences_of(lines, _CHARACTERS_READ)]
    for at, sentence in enumerate(sentences):
        folded = fold(sentence).replace(email, "own-address")
        if to_a_list and not _YOURS.search(folded):
            continue
        # Further down, a bare "Remove me from this list" is the text of the sender's own unsubscribe link.
        is_meant = at <= 2 or (at <= 5 and sentence[-1:] in ".!?") or _POLITE.search(folded)
        is_guest_list = "the list" in folded and _OCCASION.search(whole)
        if is_meant and not is_guest_list and _asks(folded):
            return Claim(Field.OPTED_OUT, "yes", line=sentence, rule="opt_out_request")
    return None


def _has_cue(text: str) -> bool:
    return holds_any(text, _CUE_STEMS) or bool(_CUE_NEGATION.search(text))


def _single_word(lines: Sequence[str], subject: str) -> str:
    """Such as "Unsubscribe", with nothing but a greeting and a name around it."""
    said = list(islice((line for line in lines if line not in ("", ">") and _is_content(line)), 2))
    if len(said) > 1:
        return ""
    return next((line for line in said or [subject] if _ALONE.fullmatch(fold(line[:100]))), "")


def _is_content(line: str) -> bool:
    folded = fold(line[:100])
    return bool(_ALONE.fullmatch(folded)) or not (_FRAME.fullmatch(folded) or (line.istitle() and len(line) < 40))


def _asks(sentence: str) -> bool:
    if not _has_cue(sentence):
        return False
    clauses = _CLAUSE_END.split(sentence)
    clauses += [part for clause in clauses if len(parts := _CONJUNCTION.split(clause)) > 1 for part in parts]
    return any(map(_request().fullmatch, clauses)) and not _DOUBT.search(sentence)
