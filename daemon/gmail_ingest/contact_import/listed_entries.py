"""The entries that a row from somebody else's list makes for its address."""

from collections import defaultdict
from collections.abc import Iterator

from gmail_ingest.base.folding import folded_words
from gmail_ingest.contact_import.rows import ContactRow, has_lost_letters
from gmail_ingest.contacts.address import AddressDetails
from gmail_ingest.contacts.claims import MANY_VALUED, Field
from gmail_ingest.contacts.entries import Action, TeamEntry
from gmail_ingest.contacts.typed_values import LONGEST_NOTE

_THE_TEAMS_OWN = (Field.TAG, Field.NOTE, Field.DO_NOT_MAIL)  # Mail gives none of these, so they are not evidence.
_ACTIONS = dict.fromkeys(Field, Action.IMPORT) | dict.fromkeys(_THE_TEAMS_OWN, Action.SET) | {Field.TAG: Action.ADD}


def entries_for_new(listed: ContactRow) -> list[TeamEntry]:
    entries = [TeamEntry(Field.EMAIL, Action.IMPORT, listed.emails[0])]
    for name, values in listed.values.items():
        action = _ACTIONS[name]
        for value in values:
            entries.append(TeamEntry(name, action, *value))
    return entries


def entries_for_known(listed: ContactRow, details: AddressDetails, problems: list[str]) -> list[TeamEntry]:
    """Empty if an earlier import has said all this, whatever has happened to the contact since."""
    email, *entries = entries_for_new(listed)
    imports = _earlier_imports(details)
    evidence = [entry for entry in entries if entry.action == Action.IMPORT]
    is_repeat = any(all(_is_among(entry, earlier) for entry in evidence) for earlier in imports)
    kept = [] if is_repeat else [_completed(entry, details) for entry in evidence]
    problems += (f"The team's edit of the {name} stands; revert it to use the file's." for name in _lost(kept, details))
    for entry in entries:
        if entry.field == Field.DO_NOT_MAIL:
            kept += [] if details.opt_out else [entry]
        elif entry.field in _THE_TEAMS_OWN and not any(_is_among(entry, earlier) for earlier in imports):
            kept += _added_to(details, entry, problems)
    return [email._replace(value=details.email or email.value), *kept] if kept or not is_repeat else []


def _earlier_imports(details: AddressDetails) -> list[list[TeamEntry]]:
    changes = defaultdict(list)
    for entry in details.record.entries:
        changes[entry.moment].append(entry)
    return [entries for entries in changes.values() if any(entry.action == Action.IMPORT for entry in entries)]


def _is_among(entry: TeamEntry, earlier: list[TeamEntry]) -> bool:
    return any(
        other.field == entry.field
        and (other.value == entry.value or _says_more(entry.field, other.value, entry.value))
        and entry.label in ("", other.label)
        and entry.extension in ("", other.extension)
        for other in earlier
    )


def _says_more(name: str, known: str, listed: str) -> bool:
    """A town does not replace a whole address there, nor a first name a whole name."""
    if has_lost_letters(known, listed):
        return True
    if name == Field.NOTE:
        return listed in known
    if name == Field.NAME:
        return listed.casefold() in known.casefold().split()
    if name == Field.ADDRESS:
        return set(folded_words(listed)) <= set(folded_words(known))
    return name == Field.TAG and listed.casefold() == known.casefold()


def _completed(entry: TeamEntry, details: AddressDetails) -> TeamEntry:
    """A bare number keeps the type and extension that mail gave it."""
    for claim in details.fields.get(entry.field, ()):
        if claim.value == entry.value or _says_more(entry.field, claim.value, entry.value):
            label = entry.label or (claim.label if entry.field in MANY_VALUED else "")
            return TeamEntry(entry.field, entry.action, claim.value, label, entry.extension or claim.extension)
    return entry


def _lost(entries: list[TeamEntry], details: AddressDetails) -> Iterator[str]:
    for entry in entries:
        edit = details.edits.get(entry.field)
        if edit and entry.value not in edit.added and (edit.replaces_mail or entry.value in edit.removed):
            yield entry.field


def _added_to(details: AddressDetails, entry: TeamEntry, problems: list[str]) -> list[TeamEntry]:
    known = details.values(Field(entry.field))
    if any(_says_more(entry.field, value, entry.value) for value in known):
        return []
    if entry.field == Field.NOTE and known:
        entry = entry._replace(value=f"{known[0]}\n\n{entry.value}")
        if len(entry.value) > LONGEST_NOTE:
            problems.append(f"The contact's note would pass {LONGEST_NOTE:,} characters; shorten one of the two.")
            return []
    return [entry]
