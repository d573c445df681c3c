"""Claims with their message and date, and which of them stand.

Everything here depends on the set of claims alone, never on their order.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from gmail_ingest.base.folding import folded_words
from gmail_ingest.contacts.claims import Authority, Claim, Field, moment_of

VALUES_PER_FIELD = 40

MANY_VALUED = (Field.PHONE, Field.FAX, Field.SOCIAL)
# Who last wrote, and from which employer, still matters under a higher rank's claim of the same value.
_KEPT_FOR_EACH_AUTHORITY = (Field.EMAIL, Field.ORGANIZATION)
_FILLER = frozenset({"the", "of", "and", "for", "inc", "corp", "corporation", "co", "company", "llc", "ltd", "gmbh"})
_BOUND_TO_THE_JOB = (Field.TITLE, Field.PHONE, Field.FAX, Field.ADDRESS, Field.WEBSITE)


def witnessed(said: Iterable[Sequence[Any]], date: datetime, message_id: int) -> list[Claim]:
    moment = moment_of(date)
    return [Claim(*claim)._replace(moment=moment, message_id=message_id) for claim in said]


def condense(evidence: Iterable[Claim]) -> list[Claim]:
    """The best claim for each of a field's leading values, best first.

    Condensing in steps gives the same result as condensing at once, so a sender's
    hundred-thousandth message costs no more than the first.
    """
    kept = []
    values: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for claim in sorted(evidence, key=_precedence, reverse=True):
        seen = values[claim.field]
        key = (claim.value, claim.authority if claim.field in _KEPT_FOR_EACH_AUTHORITY else 0)
        if key not in seen and len(seen) < VALUES_PER_FIELD:
            seen.add(key)
            kept.append(claim)
    return kept


def standing(condensed: list[Claim]) -> dict[str, list[Claim]]:
    """The claims that give each field its value today. The others are history."""
    by_field: dict[str, list[Claim]] = defaultdict(list)
    for claim in condensed:
        by_field[claim.field].append(claim)
    if left_at := _end_of_last_job(by_field):
        for field in _BOUND_TO_THE_JOB:
            by_field[field] = [claim for claim in by_field[field] if _outlives(claim, left_at)]
    return {
        field: [claim for claim in (_leaders(claims) if field in MANY_VALUED else claims[:1]) if claim.value]
        for field, claims in by_field.items()
    }


def _precedence(claim: Claim) -> tuple[int, int, int, str, str, str, str, str, int]:
    field, value, label, authority, strength, place, line, moment, message_id, *_ = claim
    return authority, strength, moment, field, value, label, place, line, -message_id


def _leaders(claims: list[Claim]) -> list[Claim]:
    """For each label, what the best message gave: a short signature with a mobile alone keeps the office line."""
    if claims and claims[0].authority == Authority.OPERATOR:
        return [claim for claim in claims if claim.rank == claims[0].rank]
    best: dict[str, tuple[int, int, int]] = {}
    return [
        claim
        for claim in claims
        if claim.authority == claims[0].authority and best.setdefault(claim.label, claim.rank) == claim.rank
    ]


def _end_of_last_job(by_field: dict[str, list[Claim]]) -> tuple[int, int] | None:
    """The authority and the moment with which a person last named an organization that they have since left."""
    organizations = [claim for claim in by_field[Field.ORGANIZATION] if claim.authority < Authority.OPERATOR]
    if len(organizations) < 2 or [claim.value for claim in by_field[Field.KIND][:1]] != ["person"]:
        return None
    current = organizations[0]
    moments = [
        claim.moment
        for claim in organizations
        if claim.authority == current.authority and claim.moment < current.moment
        if not _same_organization(claim.value, current.value)
    ]
    return (current.authority, max(moments)) if moments else None


def _same_organization(one: str, other: str) -> bool:
    """Allowing for a shorter wording, abbreviations and initials."""
    shorter, longer = sorted(([w for w in folded_words(name) if w not in _FILLER] for name in (one, other)), key=len)
    if shorter == ["".join(word[0] for word in longer)]:
        return True
    return all(any(word.startswith(full) or full.startswith(word) for full in longer) for word in shorter)


def _outlives(claim: Claim, left_at: tuple[int, int]) -> bool:
    authority, moment = left_at
    return claim.authority > authority or claim.moment > moment or claim.label in ("mobile", "home")
