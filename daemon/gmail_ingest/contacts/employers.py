"""Whether two wordings name one employer. Dropping a value needs positive evidence, so doubt counts as "the same"."""

import re
from functools import lru_cache

from gmail_ingest.base.folding import folded_words


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_JOINING = _words("the of and for at in on de du des la le der die das und fur del y et s")
_LEGAL_FORMS = _words(
    "inc incorporated corp corporation co company llc llp lp ltd limited plc gmbh ag kg ev sa sas sarl srl bv nv pty "
    "group holding holdings"
)
_OFFICE_HOLDERS = _words(
    "senator sen representative rep congressman congresswoman assemblymember assemblyman assemblywoman delegate "
    "councilmember councilman councilwoman councillor alderman mayor governor gov supervisor mp mep mdb mdl"
)
_LEGISLATURES = _words("senate house congress assembly legislature parliament council bundestag landtag")
_DEPARTMENTS = _words(
    "department dept division office bureau branch section unit team desk faculty school college laboratory lab "
    "program programme committee subcommittee abteilung referat fachbereich departement departamento"
)
_TRADES = _words(
    "university institute foundation association technology technologies systems software research engineering "
    "industries international solutions services partners associates consulting media news publishing bank"
)
_SCHOOLS = _words("school college faculty")
_UNIVERSITIES = _SCHOOLS | _words("university univ universitat universite universidad institute tech state academy")
_BUSINESSES = _LEGAL_FORMS | _words(
    "times post herald tribune journal gazette daily news media magazine radio press partners associates consulting "
    "strategies communications industries systems solutions software technologies bank"
)
_SAY_NOTHING = _JOINING | _LEGAL_FORMS | _OFFICE_HOLDERS | _words("office offices u us united states hon honorable")
_PUBLIC_BODY = re.compile(r"\.(?:gov|mil|edu)$|(?:^|\.)(?:gov|govt|gouv|gob|gv|gc|go|mil|edu|ac)\.\w\w$|\.\w\w\.us$")
_OF_ANY_OFFICE = _words("state city county district")
_INSTITUTES = _words("center centre institute institut zentrum")
_HOLDERS_NAME = re.compile(
    rf"(?i)\b(?:{'|'.join(sorted(_OFFICE_HOLDERS))})\.? "
    r"\w\w+ (?:\w\. )?(?P<family>(?!office)\w\w+)(?:$|,| \()"
)
_SUPPORTERS = re.compile(r"(?i)^(?:friends of|citizens for|(?:committee to )?(?:re-?)?elect|team) ")
_CAMPAIGN = re.compile(rf"{_SUPPORTERS.pattern}| for ")
# These match folded words. "Ohio Department of Health" says whose it is, and "Department of Physics" does not.
_AGENCY = re.compile(
    r"(?<!^the) (?:(?:department|dept|bureau|division|office) of |(?:police|fire|health) (?:department|dept)$)"
)
_BARE_AGENCY = re.compile(r"^(?:the )?(?:department|dept|bureau) of ")
_GOVERNMENT = re.compile(r"^(?:the )?(?:state|commonwealth|city|town|county) of |\b(?:county|government)$")
_PARENT = re.compile(r"(?i)\b(?:holdings?|subsidiary)\b|^an? .+ company$")
_LEAST_ABBREVIATION = 3
_SHARE_OF_DOMAIN = 0.6


@lru_cache(maxsize=4096)
def _telling_words(name: str) -> tuple[str, ...]:
    return tuple(word for word in folded_words(name) if word not in _SAY_NOTHING)


def initials(name: str) -> str:
    return "".join(word[0] for word in _telling_words(name))


def is_public_body(domain: str) -> bool:
    return bool(_PUBLIC_BODY.search(domain))


def same_name(one: str, other: str) -> bool:
    """Allowing for a shorter wording, abbreviations and initials."""
    if one == other:
        return True
    shorter, longer = sorted((_telling_words(one), _telling_words(other)), key=len)
    if not shorter:
        return folded_words(one) == folded_words(other)
    if "".join(shorter) in ("".join(longer), "".join(word[0] for word in longer)):
        return True
    return all(any(_abbreviates(word, full) or _abbreviates(full, word) for full in longer) for word in shorter)


def spells_domain(name: str, domain: str) -> bool:
    label = domain.partition(".")[0].replace("-", "")
    covered = sum(len(word) for word in set(_telling_words(name)) if len(word) > 1 and word in label)
    return covered >= _SHARE_OF_DOMAIN * len(label) or (len(label) > 1 and label == initials(name))


def is_whole_of_domain(name: str, domain: str) -> bool:
    """It spells the domain, and adds no word that could be a division or a branch: not "Acme Server Firmware"."""
    label = domain.partition(".")[0].replace("-", "")
    extra = [word for word in _telling_words(name) if word not in label and word not in _TRADES]
    return spells_domain(name, domain) and (label == initials(name) or label.startswith(initials(" ".join(extra))))


def is_job_change(old: str, new: str, domain: str | None) -> bool:
    """For two signatures from one address. A department, a parent body or another wording is none."""
    old_words, new_words = set(folded_words(old)), set(folded_words(new))
    shared = set(_telling_words(old)).intersection(_telling_words(new))
    if old_words & _OFFICE_HOLDERS and new_words & _OFFICE_HOLDERS:
        is_other = not shared - _OF_ANY_OFFICE or _share_a_first_name_alone(old, new)
        return is_other and all(set(_telling_words(name)) - _OF_ANY_OFFICE for name in (old, new))
    if shared and all(map(_CAMPAIGN.search, (old, new))) and any(map(_SUPPORTERS.search, (old, new))):
        return False
    if domain and (_PARENT.search(new) or (is_public_body(domain) and _INSTITUTES & (old_words | new_words))):
        return False
    if same_name(old, new) or _is_part(old, new) or _is_part(new, old):
        return False
    if domain is None:
        return True
    is_parent = spells_domain(new, domain) or (is_public_body(domain) and spells_domain(old, domain))
    return not (is_parent or any(len(word) > _LEAST_ABBREVIATION and word in domain for word in shared))


def _share_a_first_name_alone(old: str, new: str) -> bool:
    one, other = _HOLDERS_NAME.search(old), _HOLDERS_NAME.search(new)
    return bool(
        one and other and one["family"].lower() not in new.lower() and other["family"].lower() not in old.lower()
    )


def _is_part(name: str, of: str) -> bool:
    """Whether the one may be a department of the other."""
    (part, text), (whole, whole_text) = ((set(words), " ".join(words)) for words in map(folded_words, (name, of)))
    if {"law", "office"} <= part:  # a firm of its own
        return False
    if part & _OFFICE_HOLDERS:
        return bool(whole & _LEGISLATURES)
    if _AGENCY.search(text):
        is_there = not set(_telling_words(name)).isdisjoint(_telling_words(of))
        return is_there and bool(_GOVERNMENT.search(whole_text) or ("university" in part and whole & _UNIVERSITIES))
    if _BARE_AGENCY.match(text):
        return not whole & (_BUSINESSES | _OFFICE_HOLDERS)
    if part & _SCHOOLS:
        return bool(whole & _UNIVERSITIES) or (len(whole) == 1 and of.isupper())
    return bool(part & _DEPARTMENTS)


def _abbreviates(short: str, full: str) -> bool:
    return short == full or (len(short) >= _LEAST_ABBREVIATION and full.startswith(short))
