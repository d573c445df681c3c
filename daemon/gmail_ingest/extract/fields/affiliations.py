"""Job titles and organizations in the short phrases of a signature or a contact block."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.fields.places import is_place
from gmail_ingest.extract.headers.mailboxes import brands_of
from gmail_ingest.extract.lexicon.words import WordList, read_entries, squeeze, words_of

_TITLES = WordList("titles")
_INSTITUTIONS = WordList("institutions")
_BUSINESSES = WordList("businesses")
_DEPARTMENTS = WordList("departments")
_BODIES = WordList("institutions", "businesses", "departments")
_LEGAL_FORMS = frozenset(read_entries("legal_forms"))
_SENTENCE_WORDS = frozenset(read_entries("sentence_words"))
_NOT_ORGANIZATIONS = WordList("not_organizations")
_DESKS = frozenset(read_entries("desks"))
_JOINING_WORDS = frozenset(read_entries("joining_words"))
_FIELD_WORDS = frozenset(read_entries("fields_of_work")) | _JOINING_WORDS

_COMMA_OR_AT = re.compile(r"(,\s*|\s(?:at|@|bei|chez)\s(?:the\s)?|\s@|\s/\s)")
_NOT_A_PHRASE = re.compile(
    r"[:=;?!{}<>\[\]\\$%#\"“”_@]|\d{4}|[a-z]{5}\. [A-Z]|\.\.|\(\)|\w\.(?:com|org|net|edu|gov)/|www\."
)
# Legislative staff name their employer so.
_OFFICEHOLDER = re.compile(
    r"(?:U\.?S\.? |State )?(?:Rep\.|Sen\.|Gov\.|Representative|Senator|Congress(?:wo)?man|Governor|Mayor|"
    r"(?:(?:Senate|House|Assembly) )?(?:Majority|Minority) (?:Leader|Whip)|Attorney General|Lt\. Gov(?:\.|ernor)|"
    r"(?:Assembly|Council) ?(?:[Mm]ember|(?:wo)?man)) [A-Z][\w.'’-]+ [A-Z]"
    r"|(?:U\.?S\.? |State )?(?:Rep\.|Sen\.|Senator|Congress(?:wo)?man) [A-Z][\w'’-]+(?: \(|$)"
)
_SEAT = re.compile(r"(?:\w+ )?(?:Senate|House|Assembly|Council|Congressional|Legislative) District\b")
_UNION_LOCAL = re.compile(r"[A-Z].* Local \d{1,4}\w?$")
_GOVERNMENT = re.compile(r"(?:U\.?S\.?|United States|State|Federal|[A-Z]\w+(?: [A-Z]\w+)?) Department of ")
_LEADING_FORMS = ("ООО ", "АО ", "ПАО ", "ЗАО ", "ОАО ", "ТОВ ")
_EDGES = " *_-–—,;:~/®™"


class AffiliationCues(IntEnum):
    """How sure it is that a phrase names the organization."""

    NONE = 0
    DEPARTMENT = 1
    POSITION = 2  # It merely stands where an organization does.
    BUSINESS = 3
    INSTITUTION = 4
    WHOLE = 5  # A university or a public office outranks its own colleges, councils and houses.
    CERTAIN = 6


def has_legal_form(phrase: str) -> bool:
    parts = phrase.split()
    return phrase.startswith(_LEADING_FORMS) or any(
        squeeze(part) in _LEGAL_FORMS and (len(part) > 2 or part.isupper() or part == "Oy") for part in parts[1:][-3:]
    )


def names_a_body(phrase: str) -> bool:
    words = words_of(phrase)
    return _BODIES.occurs_in(words) or (len(words) > 1 and words[-1] in _LEGAL_FORMS and has_legal_form(phrase))


def is_phrase(text: str) -> bool:
    """Short, and neither a sentence nor code."""
    words = words_of(text)
    if not 0 < len(words) <= 12 or _NOT_A_PHRASE.search(text):
        return False
    if len(words) < 5 and words[-1] in _LEGAL_FORMS and text.istitle() and len(words[-1]) > 2:
        return True
    return _SENTENCE_WORDS.isdisjoint(words) or _SENTENCE_WORDS.isdisjoint(words_of(text.replace("US ", "")))


@lru_cache(maxsize=512)
def is_title(phrase: str) -> bool:
    words = words_of(phrase)
    if len(words) < 5 and " ".join(words[-2:]) in _DESKS:
        return is_phrase(phrase) and words[0] != "office"
    if not _TITLES.occurs_in(words) or not is_phrase(phrase) or has_legal_form(phrase):
        return False
    if words[:2] in (("office", "of"), ("head", "office")) or words[0] == "the" or _OFFICEHOLDER.match(phrase):
        return False
    # "Student Union" and "Executive Office" end in what they are.
    is_body = words[-1] not in _TITLES and names_a_body(words[-1]) and words[-2:-1] != ("of",)
    return not is_body or not _JOINING_WORDS.isdisjoint(words) or not _INSTITUTIONS.occurs_in(words[-1:])


def is_named_after(domain: str, organization: str) -> bool:
    """By its whole name or its initials. One word in common, such as a town's, shows nothing."""
    label = max(brands_of(domain), key=len, default="")
    words = [word for word in words_of(organization) if word not in _LEGAL_FORMS]
    main = [word for word in words if word not in _JOINING_WORDS]
    spellings = [spelling for spelling in ("".join(words), "".join(main)) if len(spelling) > 3]
    if any(spelling in label for spelling in spellings) or (len(main) > 2 and label == "".join(w[0] for w in main)):
        return True
    proper = words[2:] if names_a_body(" ".join(words[:2])) and words[1:2] == ["of"] else words  # City of Eastfold
    return bool(label) and label == "".join(word for word in proper if word in main and not names_a_body(word))


def repeats_brand(phrase: str, brands: Sequence[str]) -> bool:
    words = words_of(phrase)
    if not words:
        return False
    joined = "".join(words)
    initials = "".join(word[0] for word in words if word not in _JOINING_WORDS and word not in _LEGAL_FORMS)
    return any(
        brand in words
        or (len(brand) > 2 and brand == initials)
        or (len(brand) > 4 and brand in joined)
        or (
            len(words[0]) > (2 if phrase[:3].isupper() else 3)
            and brand.startswith(words[0])
            and not names_a_body(words[0])
        )
        for brand in brands
    )


def weigh(phrase: str, brands: Sequence[str]) -> AffiliationCues:
    if not is_phrase(phrase):
        return AffiliationCues.NONE
    words = words_of(phrase)
    if has_legal_form(phrase):
        return AffiliationCues.CERTAIN
    if _OFFICEHOLDER.match(phrase) or _GOVERNMENT.match(phrase) or _UNION_LOCAL.match(phrase):
        return AffiliationCues.WHOLE
    lower = sum(part.islower() and squeeze(part) not in _JOINING_WORDS for part in phrase.split())
    is_department = _DEPARTMENTS.occurs_in(words)
    if repeats_brand(phrase, brands) and lower < 3:
        return AffiliationCues.BUSINESS if is_department else AffiliationCues.CERTAIN
    if lower > 1 or phrase[0].islower() or phrase[0].isdigit() or is_place(phrase):
        return AffiliationCues.NONE
    if _FIELD_WORDS.issuperset(words[2:] if words[:2] == ("office", "of") else words) or _SEAT.match(phrase):
        return AffiliationCues.DEPARTMENT
    if _INSTITUTIONS.occurs_in(words) and (len(words) > 1 or _is_unspaced(phrase)):
        whole = (
            AffiliationCues.WHOLE if any(word.startswith("universi") for word in words) else AffiliationCues.INSTITUTION
        )
        return AffiliationCues.BUSINESS if is_department else whole
    if is_department:
        return AffiliationCues.DEPARTMENT
    if any(map(str.isdigit, phrase)) or words[0] == "office" or words[-1] == "office":
        return AffiliationCues.NONE
    if _BUSINESSES.occurs_in(words) and len(words) > 1 and words[-1] not in _NOT_ORGANIZATIONS:
        return AffiliationCues.BUSINESS
    is_plain = (
        sum(word not in _JOINING_WORDS for word in words) <= 4 and not lower and not _NOT_ORGANIZATIONS.occurs_in(words)
    )
    return AffiliationCues.POSITION if is_plain else AffiliationCues.NONE


def _is_unspaced(phrase: str) -> bool:
    """Chinese and Japanese write a whole name as one word."""
    return len(phrase) > 3 and phrase[-1] >= "\u3040"


def read_affiliation(phrases: Sequence[tuple[str, str]], brands: Sequence[str], *, trusted: bool) -> Iterator[Claim]:
    """The title and organization among (phrase, line) pairs that follow a name.

    Only a `trusted` block, which is surely a signature, may name an organization by its position alone.
    """
    divided = [_divide(phrase, brands) for phrase, _ in phrases]
    roles = [role for role, _ in divided]
    for at in [at for at, role in enumerate(roles[:5]) if role][:1]:
        yield Claim(Field.TITLE, roles[at], line=phrases[at][1])
    best, organization = AffiliationCues.DEPARTMENT if trusted else AffiliationCues.POSITION, None
    for at, (_, bodies) in enumerate(divided):
        is_beside_title = bool(roles[at - 1]) if at else any(roles[1:2]) and not roles[0]
        is_alone = len(bodies) == 1 or (len(bodies) > 2 and is_place(bodies[-1][0]))  # or Acme, Portland, ME
        for index, (body, is_employer) in enumerate(bodies):
            evidence = weigh(body, brands)
            if evidence is AffiliationCues.POSITION and is_employer:
                evidence = AffiliationCues.BUSINESS
            if evidence > best and (
                evidence > AffiliationCues.POSITION or (is_beside_title and is_alone and index == 0)
            ):
                best, organization = evidence, Claim(Field.ORGANIZATION, _without_stop(body), line=phrases[at][1])
    if organization:
        yield organization


def _divide(phrase: str, brands: Sequence[str]) -> tuple[str, list[tuple[str, bool]]]:
    """A phrase's title, and its other pieces with whether each follows "at"."""
    split = _COMMA_OR_AT.split(phrase)
    pieces: list[tuple[str, str]] = []
    for mark, text in zip(["", *split[1::2]], split[::2], strict=True):
        text = text.strip(_EDGES)
        if ": " in text:
            break  # What follows a label is a list of something else: "Bylines: The Times, The Herald".
        if pieces and text and _continues(pieces[-1][1], mark, text):
            pieces[-1] = (pieces[-1][0], pieces[-1][1] + mark + text)
        elif text:
            pieces.append((mark, text))
    role, bodies = "", []
    is_open = False
    for mark, text in pieces:
        is_employer = mark.strip() not in ("", ",", "/")
        if not role and (run_on := _run_on(text, brands)):
            role = run_on[0]
            bodies.append((run_on[1], True))
        elif is_title(text) and not (role and is_employer):
            role, is_open = (role + mark + text if is_open else role or text), is_open or not role
        elif is_open and not is_employer and _is_field_of_work(text, brands):
            role += mark + text
            is_open = False
        else:
            bodies.append((text, is_employer and bool(role)))
            is_open = False
    return _without_stop(role), bodies


def _run_on(text: str, brands: Sequence[str]) -> tuple[str, str] | None:
    """Parts "Founder of Acme Inc." and "Lecturer Acme University", where no mark does."""
    parts = text.split()
    last = max((at for at, part in enumerate(parts[:6]) if squeeze(part) in _TITLES), default=len(parts))
    rest = parts[last + 1 :]
    if rest[:1] in (["of"], ["for"], ["with"]):
        rest = rest[2:] if rest[1:2] == ["the"] else rest[1:]
    if not rest or rest[0].lower() in _JOINING_WORDS or not rest[0][0].isalpha() or squeeze(rest[0]) in _LEGAL_FORMS:
        return None
    role, body = " ".join(parts[: last + 1]), " ".join(rest)
    return (role, body) if is_title(role) and weigh(body, brands) >= AffiliationCues.INSTITUTION else None


def _continues(before: str, mark: str, text: str) -> bool:
    """Whether the mark stands inside a name: "Acme, Inc.", "Lee, Park & Cho", "University of Texas at Austin"."""
    if squeeze(text.split()[0]) in _LEGAL_FORMS and len(text.split()) < 3 and (text[:2] not in ("CO", "SA", "AB")):
        return True
    if is_title(before):
        return mark.strip() == "at" and text.lower() in ("law", "large")
    if mark.strip() == "at":
        return "University" in before
    return mark.startswith(",") and " " not in before and " & " in text


def _is_field_of_work(text: str, brands: Sequence[str]) -> bool:
    return AffiliationCues.NONE < weigh(text, brands) < AffiliationCues.INSTITUTION and len(text.split()) <= 5


def _without_stop(text: str) -> str:
    if text.count("(") != text.count(")"):
        text = text.partition("(")[0].strip(" )") or text.strip("()")
    last = text.rpartition(" ")[2]
    return text if squeeze(last) in _LEGAL_FORMS or "." in last[:-1] else text.rstrip(".")
