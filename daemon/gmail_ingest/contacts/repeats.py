"""Values that an imported list only repeats. They are kept, and count once nothing earlier says the same."""

from collections.abc import Iterable

from gmail_ingest.base.folding import folded_words
from gmail_ingest.contacts.claims import Field
from gmail_ingest.contacts.entries import Action, TeamEntry

# Mail gives no tag, note or mark, so these are not evidence.
IMPORT_ACTIONS: dict[str, Action] = dict.fromkeys(Field, Action.IMPORT) | {
    Field.TAG: Action.ADD,
    Field.NOTE: Action.ADD,
    Field.DO_NOT_MAIL: Action.SET,
}


def in_force(entries: Iterable[TeamEntry]) -> list[TeamEntry]:
    """Takes entries oldest first. So undoing one import leaves what a later one held too."""
    found: list[TeamEntry] = []
    for entry in entries:
        if entry.action != Action.REPEAT:
            found.append(entry)
        elif not is_among(entry, (earlier for earlier in found if earlier.action == IMPORT_ACTIONS[entry.field])):
            found.append(entry._replace(action=IMPORT_ACTIONS[entry.field]))
    return found


def is_among(entry: TeamEntry, earlier: Iterable[TeamEntry]) -> bool:
    return any(
        other.field == entry.field
        and (other.value == entry.value or says_more(entry.field, other.value, entry.value))
        and entry.label in ("", other.label)
        and entry.extension in ("", other.extension)
        for other in earlier
    )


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
