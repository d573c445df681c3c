"""The best reading of a signature or contact block as a whole: which phrase is the title, and which the employer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.fields.cues import Score, record
from gmail_ingest.extract.fields.ended_jobs import is_a_past_term, without_ended_jobs
from gmail_ingest.extract.fields.organizations import is_the_domain, repeats_brand, score_organization
from gmail_ingest.extract.fields.phrases import names_a_body, names_an_office
from gmail_ingest.extract.fields.pieces import Piece, pieces_of
from gmail_ingest.extract.fields.places import is_place, is_us_state, street_start
from gmail_ingest.extract.fields.titles import is_title, score_title
from gmail_ingest.extract.lexicon.vocabulary import FIELDS_OF_WORK, JOINING_WORDS, is_in_dictionary
from gmail_ingest.extract.lexicon.words import words_of

_COMPANY_LABEL = re.compile(r"\W*(?:company|organi[sz]ation|firma|employer) ?:", re.IGNORECASE)
_CLASS_YEAR = re.compile(r" ['’]\d\d$|,? Class of 20\d\d$")
_AGENCY_FOR_CLIENT = re.compile(
    r"(.+ (?:PR|Partners|Communications|Relations|Strategies|Group)|(?P<initials>[A-Z]{2,5}))"
    r" \(?(?:for|on behalf of) (?P<client>\w+)"
)
_MEMBERS_ROLE = re.compile(r"Member of |(?:Shadow )?Minister\b|(?:Vice )?Chair|Ranking ")
_OWNER = re.compile(
    r"(?i)(?:.* (?:&|and) )?(?:(?:co-?)?(?:owner|founder)|proprietor|principal|ceo|managing partner"
    r"|(?:inhaber|gründer)(?:in)?|fondat(?:eur|rice)|fundadora?)(?: (?:&|and) .*)?"
)
_AGENCY = re.compile(
    r"(?:Department|Ministry) of |(?:U\.S\.|United States|National|Federal) .+ (?:Service|Office|Bureau|Board|Survey)$"
    r"|(?:.+ Community Board|[A-Z]{3,5} Region) \d\d?$"
)
_CREDITS = re.compile(
    r"Bylines:|(?:Words|Work|Bylines|Published|Featured|Seen|As [Ss]een|As [Ff]eatured) (?:in|at|on)\b"
)
_DASH = re.compile(r" [-–] ")
_DEPARTMENT = frozenset(["department", "field_of_work", "ends_as_a_field", "two_topics"])
_NO_FIELD = frozenset(["sentence", "place", "label", "number", "building", "a_persons_name", "lower_case"])


class Phrase(NamedTuple):
    text: str
    line: str
    is_logo: bool = False
    is_apart: bool = False  # A line of details stands between it and the phrase before.


class Block(NamedTuple):
    """The phrases that go with a name, those under it first."""

    about: str  # for an explanation
    phrases: Sequence[Phrase]
    brands: tuple[str, ...]
    is_signature: bool = False  # It stands under the author's name.
    has_details: bool = False  # a phone or a postal address
    is_government: bool = False


def read_affiliation(block: Block) -> list[Claim]:
    present = (at for at, phrase in enumerate(block.phrases) if not is_a_past_term(phrase.line))
    own = (at for at in present if not _is_about_others(block.phrases, at))
    pieces = [piece for at in own for piece in pieces_of(block.phrases[at].text, at, block.brands)]
    pieces = without_ended_jobs(pieces, block.brands)
    if not pieces:
        return []
    titles = [_as_title(pieces, index, block) for index in range(len(pieces))]
    passing = [index for index, title in enumerate(titles) if title.passes]
    # Of several jobs, people name the main one first. A later one wins only if the first is doubtful.
    options: list[int | None] = [*passing[:1], *(index for index in passing[1:2] if titles[passing[0]].margin < 1)]
    readings = [_reading(pieces, titles, index, block) for index in options or [None]]
    _, title_at, employer_at, employers = max(readings, key=lambda reading: reading[0])
    title = None if title_at is None else titles[title_at]
    employer = None if employer_at is None else employers[employer_at]
    record(
        block.about, (candidate for candidate in (*titles, *employers) if _has_words_for_it(candidate)), title, employer
    )
    facts = []
    if title_at is not None:
        line = block.phrases[pieces[title_at].at].line
        facts.append(
            Claim(Field.TITLE, _whole_title(pieces, title_at, employer_at, line), line=line, rule="scored_title")
        )
    if employer_at is not None:
        text, line = _employer(pieces[employer_at].text, block), block.phrases[pieces[employer_at].at].line
        facts.append(Claim(Field.ORGANIZATION, text, line=line, rule="scored_organization"))
    return facts


def _is_about_others(phrases: Sequence[Phrase], at: int) -> bool:
    """Writers list where they were published. Staff give their legislator's seat or chair under the office's name."""
    if any(before.line == phrases[at].line and _CREDITS.match(before.text) for before in phrases[: at + 1]):
        return not is_title(phrases[at].text.partition(",")[0])
    return bool(_MEMBERS_ROLE.match(phrases[at].text)) and any(names_an_office(above.text) for above in phrases[:at])


def _has_words_for_it(candidate: Score) -> bool:
    return candidate.role != "title" or bool(score_title(candidate.text).cues)


def _as_title(pieces: Sequence[Piece], index: int, block: Block) -> Score:
    piece = pieces[index]
    title = score_title(piece.text)
    if not title.cues or block.phrases[piece.at].is_logo:
        return title._replace(cues=(), total=0)
    is_brand = not title.passes and repeats_brand(piece.text, block.brands)
    is_first = index == 0 and not is_brand and not (title.cues == ("trade",) and _is_before_a_state(pieces, index))
    return title.plus(under_the_name=is_first, far_from_the_name=piece.at > 4)


def _is_before_a_state(pieces: Sequence[Piece], index: int) -> bool:
    return any(is_us_state(after.text) and after.at == pieces[index].at for after in pieces[index + 1 : index + 2])


def _reading(
    pieces: Sequence[Piece], titles: Sequence[Score], title_at: int | None, block: Block
) -> tuple[int, int | None, int | None, list[Score]]:
    """The best employer beside this title, and what the two score together."""
    employers = [_as_employer(pieces, titles, index, title_at, block) for index in range(len(pieces))]
    passing = [index for index, employer in enumerate(employers) if employer.passes and index != title_at]
    best = max(passing, key=lambda index: employers[index].total, default=None)
    total = (0 if title_at is None else titles[title_at].total) + (0 if best is None else employers[best].total)
    return total, title_at, best, employers


def _as_employer(
    pieces: Sequence[Piece], titles: Sequence[Score], index: int, title_at: int | None, block: Block
) -> Score:
    text, mark, at = pieces[index]
    employer = score_organization(text, block.brands)
    phrase = block.phrases[at]
    if phrase.is_logo:
        return employer.plus(logo=True)
    follows_title = index > 0 and titles[index - 1].passes and bool(mark or not phrase.is_apart)
    opens_next_phrase = not (mark or phrase.is_apart) and title_at is not None and at == pieces[title_at].at + 1
    is_after_at = follows_title and mark.strip() not in ("", ",", "/", "of")
    following = pieces[index + 1].text if index + 1 < len(pieces) else ""
    before = score_organization(pieces[index - 1].text).cues if index and not follows_title else ()
    is_bracketed = index == 0 and not block.is_signature and f"({text}" in phrase.line and "<" not in phrase.line
    is_on_titles_line = title_at is not None and phrase.line == block.phrases[pieces[title_at].at].line
    is_further_down = title_at is not None and not is_on_titles_line and index > title_at + 2
    below = score_organization(following).cues if following and is_on_titles_line and not is_after_at else ()
    is_firm_or_field = "ends_as_a_field" in employer.cues
    return employer.plus(
        after_a_department=title_at is not None and not phrase.is_apart and not _DEPARTMENT.isdisjoint(before),
        above_a_department=employer.total < 3 and "department" in below,
        in_the_address=mark and employer.total < 3 and ("place" in before or "building" in before),
        agency=block.is_government and _AGENCY.match(text),
        a_town=not mark and employer.total < 2 and _is_before_a_state(pieces, index),
        with_a_side_role=follows_title and mark and is_further_down,
        labelled=_COMPANY_LABEL.match(phrase.line),
        after_at=is_after_at,
        the_owners_firm=is_firm_or_field and follows_title and _OWNER.fullmatch(pieces[index - 1].text),
        invented_word=is_firm_or_field and block.is_signature and not block.brands and _opens_with_an_invention(text),
        the_website="web_address" in employer.cues and block.is_signature and not follows_title,
        in_brackets=is_bracketed,
        a_members_name=is_bracketed and block.is_government and text.istitle() and " " not in text,
        beside_the_title=follows_title or opens_next_phrase or (index == 0 and title_at == 1 and block.is_signature),
        in_the_titles_phrase=follows_title and mark and not is_after_at,
        under_the_name=index == 0 and not phrase.is_apart,
        unconfirmed=title_at is None and block.is_signature and block.brands and employer.total < 3,
        before_a_place=is_place(following) if following else street_start(phrase.line),
        in_a_signature=block.is_signature and (block.has_details or title_at is not None),
        far_from_the_name=at > 5,
    )


def _opens_with_an_invention(text: str) -> bool:
    first = text.partition(" ")[0]
    return first.isalpha() and first.istitle() and not (is_in_dictionary(words_of(first)[0]) or is_place(first))


def _whole_title(pieces: Sequence[Piece], title_at: int, employer_at: int | None, line: str) -> str:
    """With further jobs and one field of work, where its phrase goes on: "Vice President, Public Affairs"."""
    title = pieces[title_at].text
    for index in range(title_at + 1, len(pieces)):
        text, mark, _ = pieces[index]
        dash = _DASH.match(line.partition(title)[2])
        if dash and index != employer_at and "field_of_work" in score_organization(text).cues:
            return title + dash[0] + text
        if (employer_at is not None and text == pieces[employer_at].text) or mark.strip() not in (",", "/"):
            break
        if not is_title(text):
            alone = score_organization(text)
            is_field = alone.total < 3 and len(text.split()) <= 5 and not _NO_FIELD.intersection(alone.cues)
            return title + mark + text if is_field else title
        title += mark + text
    return title


def _agency(text: str, brands: tuple[str, ...]) -> str:
    """Not CASA, from "CASA for Children", nor Harbor Partners, from "Harbor Partners for Health" at harborhealth."""
    found = _AGENCY_FOR_CLIENT.match(text)
    if not found or (found["initials"] and is_in_dictionary(found["client"].lower())):
        return ""
    rest = [word for word in words_of(text[found.start("client") :]) if len(word) > 3]
    is_one_name = is_the_domain(words_of(text), brands) or any(word in brand for word in rest for brand in brands)
    return found[1] if repeats_brand(found[1], brands) and not is_one_name else ""


def _employer(text: str, block: Block) -> str:
    """Acme, from "Acme Cloud Platform Team" and "Acme Partners for Tide". A town's agency keeps its whole name."""
    brands = block.brands
    name, _, aside = text.removesuffix(")").rpartition(" (")
    text = name if name and text.endswith(")") and "Univ" in name and is_place(aside) else _CLASS_YEAR.sub("", text)
    if agency := _agency(text, brands):
        return agency
    parts = text.split()
    total = score_organization(text).total
    if (
        len(parts) < 3
        or total > 2
        or (total >= 0 and (parts[-1].lower() not in FIELDS_OF_WORK or names_a_body(parts[-1])))
    ):
        return text
    for end in range(min(len(parts) - 2, 3), 0, -1):
        name = " ".join(parts[:end])
        if is_the_domain(words_of(name), brands) and JOINING_WORDS.isdisjoint(map(str.lower, parts[end - 1 : end + 1])):
            return text if block.is_government and not name.isupper() else name
    return text
