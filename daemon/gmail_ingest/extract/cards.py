"""What one message says of one address, gathered before it becomes claims."""

import re
from collections.abc import Collection, Iterable

from gmail_ingest.base.text import clean
from gmail_ingest.contacts.claims import Authority, Claim, Field, Strength
from gmail_ingest.extract.headers.mailboxes import is_role

MAX_VALUE_LENGTH = 200
MAX_LINE_LENGTH = 300
_MAX_OF_A_FIELD: dict[str, int] = {Field.PHONE: 12, Field.FAX: 12, Field.WEBSITE: 3, Field.SOCIAL: 8}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_GARBLED = re.compile("\ufffd|[ÃÂ][\x80-\xbfŸ‰œ–]|â€|=\\?\\S+\\?[BbQq]\\?")


def value_of(facts: Iterable[Claim], field: Field) -> str:
    for fact in facts:
        if fact.field is field:
            return fact.value
    return ""


def at_most(strength: Strength, facts: Iterable[Claim]) -> list[Claim]:
    return [fact._replace(strength=strength) if fact.strength > strength else fact for fact in facts]


class ContactDraft:
    def __init__(self, email: str, authority: Authority, place: str, line: str, strength: Strength) -> None:
        self.email = email
        self.authority = authority
        self.is_person = True
        self.kind_rule = ""  # the rule that settled `is_person`, if more than the name or the address did
        self._origin = (place, line, strength)
        self._facts: dict[str, list[tuple[Claim, str]]] = {}

    def add(self, facts: Iterable[Claim], place: str) -> None:
        """Of a field with one value, the first of the strongest stays."""
        for fact in facts:
            if not fact.value.strip() or len(fact.value) > MAX_VALUE_LENGTH or _is_garbled(fact.value):
                continue
            known = self._facts.setdefault(fact.field, [])
            if fact.field in _MAX_OF_A_FIELD:
                if len(known) < _MAX_OF_A_FIELD[fact.field] and all(_bare(fact) != _bare(old) for old, _ in known):
                    known.append((fact, place))
            elif not known or fact.strength > known[0][0].strength:
                known[:] = [(fact, place)]

    def value(self, field: Field) -> str:
        return self._facts[field][0][0].value if field in self._facts else ""

    def facts(self, *fields: Field) -> list[Claim]:
        return [fact for field in fields for fact, _ in self._facts.get(field, ())]

    def drop(self, field: Field, values: Collection[str] | None = None) -> None:
        """Those values, or all."""
        kept = [entry for entry in self._facts.pop(field, ()) if values is not None and entry[0].value not in values]
        if kept:
            self._facts[field] = kept

    def claims(self, email_rule: str, email_authority: Authority | None) -> list[Claim]:
        """The claim to the address itself has a rule of its own, and may have another rank than the details."""
        found_at, found_in, firmness = self._origin
        # A guess from a bare address must not overturn what another message showed.
        rule = self.kind_rule or "guess_from_address"
        if not self.kind_rule and (Field.NAME in self._facts if self.is_person else is_role(self.email)):
            rule = "named_person" if self.is_person else "shared_mailbox"
        strength = Strength.WEAK if rule == "guess_from_address" else firmness
        kind = "person" if self.is_person else "organization"
        if self.is_person and Field.DISPLAY_NAME in self._facts:
            self.drop(Field.DISPLAY_NAME)
        shown = tidy(found_in[:MAX_LINE_LENGTH])
        email_authority = email_authority or self.authority
        claims = [
            Claim(Field.EMAIL, self.email, "", email_authority, firmness, found_at, shown, rule=email_rule),
            Claim(Field.KIND, kind, "", self.authority, strength, found_at, shown, rule=rule),
        ]
        for entries in self._facts.values():
            for fact, place in entries:
                if value := tidy(fact.value):
                    line = shown if fact.line == found_in else tidy(fact.line[:MAX_LINE_LENGTH])
                    said = (fact.field, value, fact.label, self.authority, fact.strength, place, line)
                    claims.append(Claim._make(said + fact[len(said) :]))
        return claims


def _is_garbled(value: str) -> bool:
    return (not value.isascii() or "=?" in value) and bool(_GARBLED.search(value))


def _bare(fact: Claim) -> str:
    """One site has many spellings."""
    return fact.value.rpartition("://")[2].removeprefix("www.").lower()


def tidy(text: str) -> str:
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(_CONTROL.sub(" ", clean(text)).split())
