"""What someone typed into a web form or a booking page, as the service mails it on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gmail_ingest.base.folding import fold, folded_words
from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.fields.phones import HomeRegion, Locale, read_phones
from gmail_ingest.extract.lexicon.words import read_table
from gmail_ingest.mail.mime.addresses import NamedAddress, find_addresses

_LABELS = read_table("form_labels")
_LABEL_END = re.compile(r"[:|=\t]")
_QUESTION = re.compile(r"^(?:\d+ )?(?:what s|what is|please enter|enter) (?:your )?| (?:required|optional)$")
_WORDING = re.compile(
    r"\b(?:forms?|submission|submitted|new (?:entry|response|lead|message|contact|event|inquiry|enquiry|sign-?up)"
    r"|booking|booked|(?:been|is) scheduled|appointment"
    r"|\w*formular|\w*anfrage|buchung|formulaire|rendez-vous|formulario|reserva)\b"
)
_NO_ANSWER = frozenset({"", "n a", "na", "none", "no", "self", "retired", "not provided", "no answer", "keine"})
_CHARACTERS_READ = 6000
_LONGEST_LABEL = 40


class Form(NamedTuple):
    sender: NamedAddress
    answers: dict[str, tuple[str, str]]  # by the key in form_labels.toml, each with its line
    message: str


def speaks_of_a_form(subject: str, text: str) -> bool:
    return bool(_WORDING.search(fold(f"{subject}\n{text[:300]}\n{text[-300:]}")))


def read_form(text: str) -> Form | None:
    """Each answer follows its label, on the same line or the next."""
    answers: dict[str, tuple[str, str]] = {}
    message: list[str] = []
    key = label = ""
    if "@" not in text[:_CHARACTERS_READ]:
        return None
    for line in text[:_CHARACTERS_READ].split("\n"):
        line = line.strip()
        start, *rest = _LABEL_END.split(line, 1)
        start = start.removesuffix(" ")
        found = _LABELS.get(_QUESTION.sub("", " ".join(folded_words(start)))) if len(start) <= _LONGEST_LABEL else None
        if found and not (key == "message" and found in answers):
            key, label, line = found, start.strip("* "), "".join(rest).strip(" *|\t")
        if key == "message":
            key = "" if line.startswith("--") else key
            message += [line] if key else []
        elif key and line:
            answers.setdefault(key, (line[:300], f"{label}: {line[:300]}"))
            key = ""
    value = {key: answer for key, (answer, _) in answers.items()}
    address = next(find_addresses(value.get("email") or value.get("name", "")), None)
    if address is None:
        return None
    # "Nom" beside "Prénom" is the surname, and "Nombre" beside "Apellidos" the given name.
    whole = value.get("name", "").partition("<")[0].strip(' "')
    whole = "" if "@" in whole else whole
    given, surname = value.get("given", ""), value.get("surname", "")
    name = whole if not (given or surname) or (given and given in whole) else f"{given or whole} {surname or whole}"
    return Form(NamedAddress(address.email, name.strip()), answers, "\n".join(message))


def form_facts(form: Form, region: HomeRegion) -> Iterator[Claim]:
    for key, field in (("organization", Field.ORGANIZATION), ("title", Field.TITLE), ("phone", Field.PHONE)):
        answer, line = form.answers.get(key, ("", ""))
        if field is Field.PHONE:
            phones = read_phones(f"Phone: {answer}", Locale(answer, [form.sender.email], region))
            yield from (phone._replace(line=line, rule="form_answer") for phone in phones)
        elif " ".join(folded_words(answer)) not in _NO_ANSWER:
            yield Claim(field, answer, line=line, rule="form_answer")
