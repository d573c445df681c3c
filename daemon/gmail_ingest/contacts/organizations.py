"""An organization is a registered domain, with the names that its people use and one that the team may set."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from gmail_ingest.base.folding import folded_words
from gmail_ingest.contacts.address import AddressDetails
from gmail_ingest.contacts.claims import OWNER, PERSON, Authority, Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of, registered_domain
from gmail_ingest.contacts.employers import initials, is_whole_of_domain, same_name, spells_domain

COLLEAGUES = "colleagues"  # the place of a claim that is learnt from them

_GOVERNMENT = re.compile(r"\.(?:gov|mil)$|(?:^|\.)(?:gov|govt|gouv|gob|gv|gc|go|mil)\.\w\w$|\.\w\w\.us$")
_MANY_OFFICES = re.compile(
    r"^(?:\w\w|\w*state)?(?:senate?|house|assembly|congress|leg)\.|legislat|parl[ei]a?ment|bundestag|landtag|"
    r"assemblee-nationale|^parl\.|^europa\.eu$|^(?:city|town|county|state)of|(?:city|county)\.(?:org|us|net)$"
)
_FOR_MEMBERS = re.compile(r"@(?:alum(?:ni|nus|nae)?\.[^.]+\.|(?:acm|ieee|computer)\.org$)")
_CONTACTS_PER_WITNESS = 10  # With fewer, it may be a provider that no list knows.


class Organization(NamedTuple):
    """What its people's cards depend on."""

    id: int
    domain: str
    team_name: str | None
    agreed_name: str | None
    name: str  # as its page shows it


def has_many_employers(domain: str) -> bool:
    """A legislature, a city or another part of government, where one person's office says nothing of the next's."""
    return bool(_MANY_OFFICES.search(domain) or _GOVERNMENT.search(domain))


def typed_domain(typed: str) -> str:
    """The registered domain of a pasted host, address or link."""
    host = re.sub(r"^\w+://|[/?#:].*", "", host_of(typed.strip().lower())).strip(" .<>")
    return registered_domain(host)


def stated_employer(details: AddressDetails) -> str:
    """What this address tells its colleagues. A newsletter's display name need not be anybody's employer."""
    claim = details.claim(Field.ORGANIZATION)
    if not claim or _works_elsewhere(details):
        return ""
    is_firm = claim.strength > Strength.WEAK or claim.label == OWNER or spells_domain(claim.value, details.domain or "")
    return claim.value if is_firm else ""


def agreed_name(domain: str, people: Mapping[str, int]) -> str | None:
    """`people` counts who states each name. One witness is enough only for a name that spells the domain."""
    if not people:
        return None
    most = max(people.values())
    name, *tied = (name for name, count in people.items() if count == most)
    if tied:
        name = max(name, *tied, key=lambda name: (is_whole_of_domain(name, domain), len(name), name))
    agreeing = sum(count for other, count in people.items() if same_name(name, other))
    share = agreeing / sum(people.values())
    if has_many_employers(domain):  # An agency's own domain is its initials.
        label = domain.partition(".")[0]
        return name if len(label) > 2 and label in (initials(name), name.lower()) and share > 1 / 2 else None
    return name if (agreeing > 1 and share >= 3 / 4) or (share > 1 / 2 and is_whole_of_domain(name, domain)) else None


def usual_name(domain: str, people: Mapping[str, int], contacts: int) -> str | None:
    """For its own page, where nobody's card depends on it and the domain stands beside it, so less will do."""
    ranked = sorted(people, key=lambda name: (-people[name], len(name), name))
    label = domain.partition(".")[0]
    if has_many_employers(domain):
        is_one_body = all(same_name(ranked[0], other) for other in ranked)
        return ranked[0] if ranked and is_one_body and label in folded_words(ranked[0])[:1] else None
    if spelling := next((name for name in ranked if spells_domain(name, domain)), None):
        return spelling
    agreeing = sum(people[other] for other in ranked if same_name(ranked[0], other))
    return ranked[0] if 2 * agreeing > sum(people.values()) and agreeing * _CONTACTS_PER_WITNESS >= contacts else None


def apply_organization(details: AddressDetails, organization: Organization) -> None:
    """Gives the team's name for it to everybody, and the colleagues' to whoever states none."""
    if Field.ORGANIZATION in details.edits or _works_elsewhere(details):
        return
    stated = details.claim(Field.ORGANIZATION)
    is_display_name = stated and details.value(Field.KIND) != PERSON and not stated_employer(details)
    if organization.team_name and (organization.agreed_name or not has_many_employers(details.domain or "")):
        name = Claim(Field.ORGANIZATION, organization.team_name, authority=Authority.OPERATOR, place="organization")
    elif organization.agreed_name and (not stated or is_display_name):
        name = Claim(Field.ORGANIZATION, organization.agreed_name, place=COLLEAGUES, line=organization.domain)
    else:
        return
    details.fields[Field.ORGANIZATION] = [name]


def _works_elsewhere(details: AddressDetails) -> bool:
    """They have moved on, or the address is one that alumni or a society's members keep for life."""
    return bool(details.move or (_FOR_MEMBERS.search(details.record.key) and details.value(Field.KIND) == PERSON))
