"""A contact as the text of a form, and the edit that a sent form asks for."""

import csv
import io
from collections.abc import Mapping

from gmail_ingest.contacts.card import Contact
from gmail_ingest.contacts.claims import PERSON, Field
from gmail_ingest.contacts.edits import ContactEdit
from gmail_ingest.web.api.curation import EDITABLE, Key
from gmail_ingest.web.pages.wording import phone

_KEYS: tuple[Key, ...] = (
    *("name", "title", "organization", "address", "website", "note", "kind"),
    *("phones", "faxes", "socials", "tags"),
)
_ONE_A_LINE = ("phones", "faxes", "socials")
_SHOWN = "was_"  # begins the name of the hidden field that holds what the form showed

ContactForm = dict[str, str]


def form_for(contact: Contact | None) -> ContactForm:
    texts: dict[str, str] = {**dict.fromkeys(_KEYS, ""), "kind": PERSON}
    if contact:
        texts |= {key: value for key, value in contact.items() if key in _KEYS and isinstance(value, str)}
        texts["phones"] = "\n".join(_phone_line(contact, number) for number in contact["phones"])
        texts["faxes"] = "\n".join(map(phone, contact["faxes"]))
        texts["socials"] = "\n".join(contact["socials"])
        texts["tags"] = ", ".join(map(_quoted, contact["tags"]))
    return {prefix + key: text for key, text in texts.items() for prefix in ("", _SHOWN)}


def edit_in(form: Mapping[str, str]) -> ContactEdit:
    """Only what was changed becomes an edit. The other fields go on following the mail."""
    values, seen = {}, {}
    for key in _KEYS:
        if key in form and (typed := _values(key, form[key])) != (shown := _values(key, form.get(_SHOWN + key, ""))):
            values[EDITABLE[key]], seen[EDITABLE[key]] = typed, shown
    return ContactEdit(values, seen=seen)


def having_seen(form: ContactForm, field: Field, value: str) -> ContactForm:
    """After a conflict has been shown, so that saving again replaces that value."""
    return form | {_SHOWN + key: value for key in _KEYS if EDITABLE[key] == field}


def _values(key: Key, text: str) -> list[str]:
    if key == "note":
        return [text.replace("\r\n", "\n").strip()]
    parts = text.splitlines() if key in _ONE_A_LINE else [text]
    if key == "tags":
        parts = next(csv.reader(io.StringIO(" ".join(text.split())), skipinitialspace=True), [])
    return [" ".join(part.split()) for part in parts if part.strip()]


def _quoted(tag: str) -> str:
    return '"{}"'.format(tag.replace('"', '""')) if "," in tag or tag.startswith('"') else tag


def _phone_line(contact: Contact, number: str) -> str:
    extension, label = contact["phoneExtensions"].get(number), contact["phoneTypes"].get(number)
    return " ".join(filter(None, (phone(number), extension and f"x{extension}", label)))
