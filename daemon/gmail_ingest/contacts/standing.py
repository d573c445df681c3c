"""Which of an address's claims give each field its value. For a person the newest good signature wins, and for a
shared mailbox what most of its mail says."""

from typing import NamedTuple

from gmail_ingest.contacts.claims import MANY_VALUED, ORGANIZATION, PERSON, Authority, Claim, Field, Strength
from gmail_ingest.contacts.employers import is_job_change
from gmail_ingest.contacts.evidence import votes

Fields = dict[str, list[Claim]]

IMPORTED = "imported list"  # the place of a claim that a spreadsheet made
_SHOWN = (
    Field.NAME,
    Field.ORGANIZATION,
    Field.TITLE,
    Field.PHONE,
    Field.FAX,
    Field.ADDRESS,
    Field.WEBSITE,
    Field.SOCIAL,
)
_BOUND_TO_THE_JOB = (Field.TITLE, Field.PHONE, Field.FAX, Field.ADDRESS, Field.WEBSITE)
_PRIVATE_PHONES = ("mobile", "home")
_LEAST_IMPORTED = Authority.UNAUTHENTICATED
_USUAL_SHARE = 3  # A display name is the usual one in a third of the mail.


class Move(NamedTuple):
    old: Claim  # the last signature at the old employer
    new: Claim


def kind_of(said: Fields) -> Claim:
    claims = said.get(Field.KIND)
    if not claims:
        return Claim(Field.KIND, PERSON, strength=Strength.WEAK)
    if len(claims) == 1 or claims[0].place == IMPORTED:
        return claims[0]
    best = [claim for claim in claims if claim.authority == claims[0].authority]
    lead = sum(claim.messages * claim.strength * (1 if claim.value == PERSON else -1) for claim in best)
    return next(claim for claim in best if claim.value == (PERSON if lead >= 0 else ORGANIZATION))


def of_person(said: Fields, domain: str | None) -> tuple[Fields, Move | None]:
    move = _latest_move(said, domain)
    fields: Fields = {}
    for field in _SHOWN:
        if claims := said.get(field):
            if move and field in _BOUND_TO_THE_JOB:
                claims = [claim for claim in claims if _outlives(claim, move.old)]
            fields[field] = _newest_of_each_type(claims) if claims[1:] and field in MANY_VALUED else claims[:1]
    return fields, move


def of_shared_mailbox(said: Fields) -> Fields:
    fields = {}
    for field in _SHOWN:
        claims = said.get(field, ())
        if imported := [claim for claim in claims if claim.place == IMPORTED]:
            fields[str(field)] = _newest_of_each_type(imported) if field in MANY_VALUED else imported[:1]
        elif claims and field not in (Field.NAME, Field.TITLE):  # Those would be of whoever signed last.
            top = max(claims, key=votes)
            usual = [c for c in claims if c.authority == top.authority and 2 * c.messages > top.messages]
            fields[field] = usual if field in MANY_VALUED else [top]
    if Field.NAME not in fields and (shown := said.get(Field.DISPLAY_NAME)):
        top = max(shown, key=votes)
        total = sum(claim.messages for claim in said[Field.KIND] if claim.authority == top.authority)
        is_usual = top.messages >= min(total, 2) and top.messages * _USUAL_SHARE >= total
        fields[Field.NAME] = [top] if is_usual else fields.get(Field.ORGANIZATION, [top])
    return fields


def _newest_of_each_type(claims: list[Claim]) -> list[Claim]:
    """A short signature with a mobile alone keeps the office line. A lower rank can add nothing."""
    best: dict[str, tuple[int, int, int]] = {}
    return [
        claim
        for claim in claims
        if claim.authority == claims[0].authority and best.setdefault(claim.label, claim.rank) == claim.rank
    ]


def _latest_move(said: Fields, domain: str | None) -> Move | None:
    claims = said.get(Field.ORGANIZATION)
    if not claims or len(claims) == 1 or (new := claims[0]).strength < Strength.STRONG:
        return None
    earlier = (old for old in claims if old.rank[:2] == new.rank[:2] and old.moment < new.moment)  # newest first
    return next((Move(old, new) for old in earlier if is_job_change(old.value, new.value, domain)), None)


def _outlives(claim: Claim, old: Claim) -> bool:
    return claim.authority > old.authority or claim.moment > old.moment or claim.label in _PRIVATE_PHONES


def imported_authority(said: list[Claim] | None) -> int:
    """A spreadsheet ranks with the best that the person has said, so that the date decides between them."""
    return max(_LEAST_IMPORTED, *[claim.authority for claim in said]) if said else _LEAST_IMPORTED
