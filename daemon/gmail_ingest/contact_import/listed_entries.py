"""The entries that a row from somebody else's list makes for its address."""

from collections import defaultdict
from collections.abc import Iterator

from gmail_ingest.contact_import.rows import ContactRow
from gmail_ingest.contacts.address import AddressDetails
from gmail_ingest.contacts.claims import MANY_VALUED, Field
from gmail_ingest.contacts.entries import Action, TeamEntry
from gmail_ingest.contacts.repeats import IMPORT_ACTIONS, is_among, says_more
from gmail_ingest.contacts.typed_values import LONGEST_NOTE

OVERRULED = "The team has allowed mail again, which stands; if this is a new request, mark the contact do not mail."


def entries_for_new(listed: ContactRow) -> list[TeamEntry]:
    entries = [TeamEntry(Field.EMAIL, Action.IMPORT, listed.emails[0])]
    for name, values in listed.values.items():
        for value in values:
            entries.append(tuple.__new__(TeamEntry, (name, IMPORT_ACTIONS[name], *value, 0, "")))  # in half the time
    return entries


def entries_for_known(listed: ContactRow, details: AddressDetails, problems: list[str]) -> list[TeamEntry]:
    """What an earlier import has said is a repeat, whatever has happened to the contact since."""
    email, *entries = entries_for_new(listed)
    imports = _earlier_imports(details)
    evidence = [entry for entry in entries if entry.action == Action.IMPORT]
    is_same_row = any(_holds(earlier, evidence) for earlier in imports)
    kept, repeated = ([], evidence) if is_same_row else ([_completed(entry, details) for entry in evidence], [])
    problems += (f"The team's edit of the {name} stands; revert it to use the file's." for name in _lost(kept, details))
    for entry in [entry for entry in entries if entry.action != Action.IMPORT]:
        is_repeat = any(is_among(entry, earlier) for earlier in imports)
        if is_repeat and entry.field == Field.DO_NOT_MAIL and not details.opt_out:
            # Another row may tell of a new request, and mailing somebody who opted out is the worse error.
            is_repeat = is_same_row
            problems += [OVERRULED] if is_same_row else []
        if is_repeat:
            repeated.append(entry)
        else:
            kept += _added_to(details, entry, problems)
    (repeated if is_same_row and not kept else kept).insert(0, email._replace(value=details.email or email.value))
    return [*kept, *(TeamEntry(entry.field, Action.REPEAT, *entry[2:]) for entry in repeated)]


def _earlier_imports(details: AddressDetails) -> list[list[TeamEntry]]:
    changes = defaultdict(list)
    for entry in details.record.entries:
        changes[entry.moment].append(entry)
    return [entries for entries in changes.values() if any(entry.action == Action.IMPORT for entry in entries)]


def _holds(earlier: list[TeamEntry], entries: list[TeamEntry]) -> bool:
    verbatim = {entry[:5] for entry in earlier}
    return all(entry[:5] in verbatim or is_among(entry, earlier) for entry in entries)


def _completed(entry: TeamEntry, details: AddressDetails) -> TeamEntry:
    """A bare number keeps the type and extension that mail gave it."""
    for claim in details.fields.get(entry.field, ()):
        if claim.value == entry.value or says_more(entry.field, claim.value, entry.value):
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
    if any(says_more(entry.field, value, entry.value) for value in known):
        return []
    if entry.field == Field.NOTE and len("\n\n".join([*known, entry.value])) > LONGEST_NOTE:
        problems.append(f"The contact's note would pass {LONGEST_NOTE:,} characters; shorten one of the two.")
        return []
    return [entry]
