"""Values that an imported list only repeats. They are kept, and count once nothing earlier says the same."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from gmail_ingest.base.folding import folded_words
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.entries import Action, TeamEntry

# Mail gives no tag, note or mark, so these are not evidence.
IMPORT_ACTIONS: dict[str, Action] = dict.fromkeys(Field, Action.IMPORT) | {
    Field.TAG: Action.ADD,
    Field.NOTE: Action.ADD,
    Field.DO_NOT_MAIL: Action.SET,
}


def in_force(entries: Sequence[TeamEntry]) -> Sequence[TeamEntry]:
    """Takes entries oldest first. So undoing one import leaves what a later one held too."""
    if (repeat := Action.REPEAT) not in [entry.action for entry in entries]:
        return entries
    found: list[TeamEntry] = []
    said: dict[tuple[str, str], list[TeamEntry]] = defaultdict(list)  # by field and action
    for entry in entries:
        if entry.action == repeat:
            if is_among(entry, said[entry.field, IMPORT_ACTIONS[entry.field]]):
                continue
            entry = entry._replace(action=IMPORT_ACTIONS[entry.field])
        found.append(entry)
        said[entry[:2]].append(entry)
    return found


def is_among(entry: TeamEntry, earlier: Iterable[TeamEntry]) -> bool:
    name, _, value, label, extension, *_ = entry
    for other in earlier:
        is_alike = other.field == name and (other.value == value or says_more(name, other.value, value))
        if is_alike and label in ("", other.label) and extension in ("", other.extension):
            return True
    return False


def says_more(name: str, known: str, listed: str) -> bool:
    """A town does not replace a whole address there, nor a first name a whole name."""
    if name == Field.EMAIL or has_lost_letters(known, listed):  # An address's entries are all for its own spellings.
        return True
    if name == Field.NOTE:
        return listed in known
    if name == Field.NAME:
        return listed.casefold() in known.casefold().split()
    if name == Field.ADDRESS:
        return set(folded_words(listed)) <= set(folded_words(known))
    return name == Field.TAG and listed.casefold() == known.casefold()


def has_lost_letters(whole: str, cell: str) -> bool:
    """Saved in a Windows encoding, a letter that it lacks becomes a question mark."""
    return len(whole) == len(cell) and all(
        old == new or (new in "?\ufffd" and not old.isascii()) for old, new in zip(whole, cell, strict=True)
    )
