"""Which numbers around an address in running text are its owner's."""

import re
from collections.abc import Sequence
from itertools import cycle

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.body.address_owners import names_in
from gmail_ingest.extract.body.lines import SENTENCE_END, is_prose
from gmail_ingest.extract.cards import value_of
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.phones import LABELLED_NUMBER, NUMBER, is_number_line
from gmail_ingest.extract.fields.titles import is_title

_WEB_LINE = re.compile(r"(?i)\s*(?:(?:web(?:site)?|url|w)[.:] ?\s*)?(?:https?://|www\.)\S+\s*")
_ASIDE = re.compile(r"\([A-Za-z][^()+]{25,}\) ?(?=or )")  # Call 555 0143 (lines open at nine) or write to
_CALL_ANOTHER = re.compile(r" or (?:call|phone|text) [A-Z][a-z]+ (?:at|on) ")
_BETWEEN_NAMES = re.compile(r",? (?:or|and|&) | ?[/,] ?")
_ANOTHER_DESK = re.compile(r"(?i)circulation|subscri|customer|advertis|reprints|billing|newsroom")


def lines_with_phones(before: str, between: str | None, after: str, *, is_last: bool) -> Sequence[str]:
    """`between` is the text from the owner's name to the address. `is_last` says that no address follows soon."""
    *above, start = (before if between is None else between).split("\n")
    rest, *below = after.split("\n")
    if below and rest.endswith(" or") and NUMBER.match(below[0]):
        rest = f"{rest} {below.pop(0)}"
    lines = [SENTENCE_END.split(_ASIDE.sub("", start))[-1][-120:]]
    if between is not None and len(above) < 9:
        lines += [line for line in above if not is_prose(line) or len(above) == 1]
    else:
        lines += _number_lines(above[1:][::-1])
    rest, *next_sentences = SENTENCE_END.split(rest)
    rest = _CALL_ANOTHER.split(rest)[0]
    runs_to_next = not below and not is_last
    if other := next((at for name, at, _ in names_in(rest) if runs_to_next or names.is_person(name.full)), None):
        return [*lines, rest[:other]]
    lines.append(rest[:120])
    has_number = any(NUMBER.search(line) for line in lines)
    if (next_sentences and is_prose(next_sentences[-1])) or (below and not is_last and has_number):
        return lines
    if between is not None and not has_number and below[:1] == [""] and LABELLED_NUMBER.match("".join(below[1:2])):
        below = below[1:]
    if between is not None and not has_number and below and is_title(below[0]):
        below = below[1:]
    return lines + [line for line in _number_lines(below if is_last else below[:-1]) if not _ANOTHER_DESK.search(line)]


def deal_numbers(people: Sequence[list[Claim]]) -> None:
    """Under "Kim Lee / Sam Pike", one number serves both, and two come in the order of the names.

    `people` are the facts of addresses that stand side by side. The first has been given all the numbers above.
    """
    first, *others = people
    called = [value_of(facts, Field.NAME) for facts in people]
    if not others or not all(called) or any(value_of(facts, Field.PHONE) for facts in others):
        return
    lines = (_BETWEEN_NAMES.sub("/", fact.line) for fact in first if fact.field is Field.NAME)
    phones = list({fact.value: fact for fact in first if fact.field is Field.PHONE}.values())
    are_of_a_kind = len({fact.label for fact in phones} - {""}) < 2  # not an office's and a mobile
    if are_of_a_kind and len(phones) in (1, len(people)) and any("/".join(called) in line for line in lines):
        for facts, phone in zip(people, cycle(phones), strict=False):
            facts[:] = [*(fact for fact in facts if fact.field is not Field.PHONE), phone]


def _number_lines(lines: Sequence[str]) -> list[str]:
    """The leading lines that hold a number and little else."""
    taken = []
    for line in lines[:4]:
        if _WEB_LINE.fullmatch(line):
            continue
        if not is_number_line(line) or any(names.is_person(name.full) for name, _, _ in names_in(line)):
            break
        taken.append(line)
    return taken
