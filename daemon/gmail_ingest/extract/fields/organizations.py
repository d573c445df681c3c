"""The cues that a phrase names an organization."""

import re
from collections.abc import Sequence
from functools import lru_cache

from gmail_ingest.extract.fields.cues import Score, score
from gmail_ingest.extract.fields.name_parsing import HONORIFICS
from gmail_ingest.extract.fields.phrases import (
    BUSINESSES,
    DEPARTMENTS,
    INSTITUTIONS,
    LEGAL_FORMS,
    has_legal_form,
    is_garble,
    is_given_and_surname,
    lower_case_words,
    names_a_body,
    names_an_office,
    sentence_words,
)
from gmail_ingest.extract.fields.places import PLACES, is_place
from gmail_ingest.extract.fields.titles import ends_in_a_job, is_title, score_title
from gmail_ingest.extract.headers.mailboxes import brands_of
from gmail_ingest.extract.lexicon.vocabulary import (
    FIELDS_OF_WORK,
    GIVEN_NAMES,
    JOINING_WORDS,
    VERBS,
    is_in_dictionary,
    is_ordinary,
)
from gmail_ingest.extract.lexicon.words import WordList, read_entries, words_of

_BUILDINGS = WordList("buildings")
_LABELS = frozenset(read_entries("labels"))
_FUNCTION_WORDS = frozenset(read_entries("function_words"))
_FORMAL = frozenset(["legal_form", "university", "public_office", "union_local"])
_FIELD_WORDS = FIELDS_OF_WORK | JOINING_WORDS | {"group", "office", "lab", "laboratory", "center", "program", "college"}

_OFFICIAL = (
    "(?:Sheriff|Attorney|General|Prosecutor|Defender|Clerk|Recorder|Assessor|Auditor|Treasurer|Comptroller|Coroner|"
    "Examiner|Marshal|Executive|Governor|Mayor)"
)
_STATE_OFFICE = re.compile(
    r"(.+?) (?:Secretary of State|Attorney General|(?:State )?(?:Treasurer|Comptroller|Auditor))"
)
_PUBLIC_OFFICE = re.compile(
    r"(?:U\.?S\.?|United States|State|Federal|[A-Z]\w+(?: [A-Z]\w+)?) (?:Department|Dept\.?) of "
    rf"|[A-Z].* (?:Police|Fire|Health|{_OFFICIAL}['’]s) (?:Department|Office)$"
    r"|(?:[A-Z][\w.]* ){0,3}(?:Governor|Mayor)['’]s (?:(?:[A-Z]\w+ )?Office (?:of|for|on) |[A-Z]\w+ Office$)"
    r"|(?:[A-Z]\w+ ){0,2}(?:House|Senate|Assembly) (?:Democratic|Republican|Majority|Minority) (?:Office|Caucus)$"
    r"|(?:U\.?S\.? )?(?:House|Senate|Joint) (?:[A-Z&]\w* ){0,4}(?:Subc|C)ommittee"
    r"|.{5,40}, Member of (?:Congress|Parliament)$"
    r"|(?:Friends of|Citizens for|Committee to (?:Re-?)?[Ee]lect) [A-Z]"
    r"|(?:The )?Office of (?:the )?(?:Governor|Mayor|Attorney General|Speaker|Secretary of)"
    r"|.+ (?i:for (?:U\.?S\.? |State |County )?(?:congress|senate|president|governor|mayor|assembly|house|sheriff|judge"
    r"|(?:city |town )?council|school (?:board|committee)|district attorney|attorney general))$"
)
_GOVERNMENT_DOMAIN = re.compile(r"\.gov$|[.@](?:gov|govt|gouv|gc)\.\w\w$|[.@]state\.\w\w\.us$")
_BOAST = re.compile(
    r" by |\b[Mm]ember of |\b(?:Winner|Award|Awards|Voted|Ranked)\b(?! [A-Z])"
    r"|^(?:Formerly|Previously|Ex)\b"
    r"|^An? .* (?:Organization|Employer|Corporation|Agency|Business)$"
    r"|^Donate to |^Call (?:Congress|[Yy]our)\b|^Capitol Switchboard"
    r"|[ -](?:Internal|Restricted|Confidential|Use Only)$"
)
_LEAD_IN = re.compile(r"(?:SOURCE|About|ABOUT|Sent (?:with|via|using)) ")  # The name that follows is another's.
_DEGREE = re.compile(r"[BM]\. ?(?:Tech|Sc|Eng|Phil|[AES])\b\.?(?:$| ?\(| in )|Dipl\.")
_STATION = re.compile(
    r"[KW][A-Z]{2,3}(?:[- ](?:TV|FM|AM) ?\d{0,2}|(?: News| Channel)? \d{1,3}(?:\.\d)?(?: ?(?:TV|FM|AM))?)"
    r"|(?:ABC|CBS|NBC|FOX|Fox|PBS|Telemundo|Univision) ?\d\d?(?: [A-Z]\w+){0,2}"
    r"|(?:[A-Z][a-z]+ )?(?:News|Radio|News[Rr]adio) \d{1,4}(?:\.\d)?"
    r"|CBS|NBC|PBS|CNN|CNBC|NPR|BBC|ESPN|C-SPAN"  # Their staff often write from a parent company's domain.
)
_NAMED_BOARD = re.compile(r"[A-Z].* (?:(?:School|Select) Board|Board of (?:Education|Selectmen|Supervisors))")
_SEAT = re.compile(r"(?:\w+ )?(?:Senate|House|Assembly|Council|Congressional|Legislative) District\b")
_UNION_LOCAL = re.compile(
    r"[A-Z].* (?:Local|LOCAL|Council|Lodge|Grange) \d{1,5}[A-Z]{0,3}\b|\d{2,4}[A-Z]{0,2} ?[A-Z]{4}\b"
    r"|(?:.*(?:Legion|VFW|AMVETS) Post|(?:.*Scouts?(?: BSA)? )?Troop) #?\d{1,5}$"
)
_UNIVERSITY = re.compile(
    r"\buni[vw]ers[iy]t|\buniv\b|\buniversida|大学|大學|대학교|\bpolitecnico|institute of technology"
    r"|^(?:tu|eth|rwth|fh|iit|iiit|nit) [a-z]{4,}$"
)
_PART_OF_A_UNIVERSITY = re.compile(r"universit\w+ (?:advancement|relations|communications|libraries)")
_NUMBER = re.compile(r"(?<![^\W\d])(?!20\d\d\b)\d+\b(?!\w)|\d\d\d[^\W\d]| \d+[A-Za-z]$")
_WEB_ADDRESS = re.compile(r"[\w.-]+\.[a-z]{2,6}")
_INITIALS = re.compile(r"[A-Z&/\d]{1,4}(?:[ -][A-Z&/\d]{1,4})*")


@lru_cache(maxsize=2048)
def score_organization(phrase: str, brands: tuple[str, ...] = ()) -> Score:
    """By its words, and by their agreement with the `brands` of a domain."""
    words = words_of(phrase)
    if is_garble(phrase):
        return score("organization", phrase, sentence=True)
    is_label = (
        _LABELS.issuperset(words)
        or _LEAD_IN.match(phrase)
        or (words[0] in HONORIFICS and phrase.istitle() and len(words) == 1)
    )
    if (is_label and not is_the_domain(words, brands)) or _DEGREE.match(phrase):
        return score("organization", phrase, label=True)
    if ends_in_a_job(phrase) and is_title(phrase) and not (names_a_body(phrase) or repeats_brand(phrase, brands)):
        return score("organization", phrase, a_job=True)
    text = " ".join(words)
    lower = lower_case_words(phrase)
    in_sentence = sentence_words(phrase)
    is_company = has_legal_form(phrase) and not (words[-1] == "company" and len(words) > 2 and _is_generic(words[:-1]))
    is_office = bool(_PUBLIC_OFFICE.match(phrase)) or names_an_office(phrase) or is_state_office(phrase)
    is_union = bool(_UNION_LOCAL.match(phrase))
    is_station = bool(_STATION.fullmatch(phrase))
    is_university = len(text) > 3 and bool(_UNIVERSITY.search(text)) and not _PART_OF_A_UNIVERSITY.match(text)
    is_university &= len(words) > 1 or not text.isascii()
    is_domain = is_the_domain(words, brands)
    repeats = not is_domain and repeats_brand(phrase, brands)
    is_certain = is_company or is_office or is_union or is_university
    is_plain = not is_certain and not is_domain
    is_lone_word = phrase.islower() and len(words) == 1 and _is_coined(text)
    is_coined = not is_certain and any(map(_is_coined, words))
    is_seat = bool(_SEAT.match(phrase))
    is_field = _FIELD_WORDS.issuperset(words)
    is_institution = (
        not (is_certain or is_seat) and INSTITUTIONS.occurs_in(words) and (len(words) > 1 or text >= "\u3040")
    )
    is_institution = is_institution or is_station or bool(_NAMED_BOARD.fullmatch(phrase))
    is_business = not (is_certain or is_institution) and len(words) > 1 and BUSINESSES.occurs_in(words)
    is_unnamed = is_plain and not is_institution
    is_initials = is_unnamed and not repeats and _INITIALS.fullmatch(phrase)
    return score(
        "organization",
        phrase,
        legal_form=is_company,
        public_office=is_office and not is_company,
        union_local=is_union and not is_company,
        university=is_university and not is_company,
        institution=is_institution,
        business=is_business,
        is_the_domain=is_domain,
        repeats_the_domain=repeats,
        coined_word=is_coined and not is_initials,
        other_script=not phrase.isascii() and not re.search("[A-Za-z]", phrase),
        bare_initials=is_initials and brands,
        two_topics=is_unnamed
        and not (is_coined and words[-1] in BUSINESSES)
        and ("and" in words or "&" in phrase)
        and is_ordinary(words[-1]),
        ends_as_a_field=is_unnamed and not repeats and not is_field and not is_business and words[-1] in FIELDS_OF_WORK,
        field_of_work=is_plain and is_field,
        department=not (is_company or is_office or is_domain) and (is_seat or _is_department(words)),
        a_persons_name=is_unnamed
        and not is_business
        and not repeats
        and (is_given_and_surname(words) or text in GIVEN_NAMES),
        lower_case_word=is_lone_word and not is_domain,
        lower_case=not (is_domain or is_lone_word)
        and lower > (3 if is_certain else 2 if is_institution else 1 if repeats else 0),
        long=sum(word not in JOINING_WORDS for word in words) > (5 if is_unnamed and not repeats else 8),
        number=is_plain and not is_station and _NUMBER.search(phrase),
        web_address=_WEB_ADDRESS.fullmatch(phrase),
        a_job=not (is_domain or is_office)
        and (is_title(phrase) or {"is_a_job", "honour"}.issubset(score_title(phrase).cues)),
        building=not (is_company or is_office or is_domain) and _is_building(words, is_institution),
        place=is_unnamed and is_place(phrase),
        sentence_word=is_plain and (in_sentence or words[0] in VERBS),
        sentence=any(word.islower() for word in in_sentence)
        or (not is_office and _BOAST.search(phrase))
        or (words[0] in VERBS and (lower > 0 or "on" in words)),
    )


def is_state_office(phrase: str) -> bool:
    """The Maine Secretary of State is an agency as well as its head."""
    return bool((found := _STATE_OFFICE.fullmatch(phrase)) and is_place(found[1]))


def is_formal(name: str) -> bool:
    """Whether its form shows it to be a body's name, and not a publication's."""
    return not _FORMAL.isdisjoint(score_organization(name).cues)


def is_function(shown: str) -> bool:
    """Whether a display name says only what a mailbox is for, as "Sales Department" and "Mailer" do."""
    return _FUNCTION_WORDS.issuperset(words := words_of(shown)) or " ".join(words) in _FUNCTION_WORDS


def _is_generic(words: Sequence[str]) -> bool:
    """The divisions of some groups are called companies: Vehicle Solutions Company."""
    return words[-1] in FIELDS_OF_WORK and words[0] != "the" and all(map(is_in_dictionary, words))


def _is_coined(word: str) -> bool:
    return len(word) > 1 and word.isalpha() and not (is_ordinary(word) or word in PLACES or names_a_body(word))


def _is_building(words: tuple[str, ...], is_institution: bool) -> bool:
    if is_institution and words[-1] in INSTITUTIONS and words[-1] not in _BUILDINGS:
        return False  # Harbor Street Journal
    if is_institution or (len(words) > 3 and "".join(words).isalpha() and words[0] not in _BUILDINGS):
        return _BUILDINGS.occurs_in(words[-2:])
    return _BUILDINGS.occurs_in(words)


def _is_department(words: tuple[str, ...]) -> bool:
    """A named one is more than a part: Harbor School of Law."""
    return DEPARTMENTS.occurs_in(words[:2]) or any(word in DEPARTMENTS for word in words) or words[-1] == "office"


def is_the_domain(words: Sequence[str], brands: Sequence[str]) -> bool:
    """By its whole name or its initials. One word in common, such as a town's, shows nothing."""
    if not brands:
        return False
    label = max(brands, key=len)
    named = [word for word in words if word not in LEGAL_FORMS]
    main = [word for word in named if word not in JOINING_WORDS]
    if not main or (label[0] not in [word[0] for word in words] and main[0] not in label):
        return False
    if len(main) > 1 and words[-1] in ("com", "org", "net"):
        main = main[:-1]
    for spelling in ("".join(words), "".join(named), "".join(main)):
        if spelling == label or (spelling in label and _is_most_of(label, spelling, is_one_word=len(main) == 1)):
            return True
    if len(main) == 2 and len(label) > len(main[0]) + 2 and "".join(main).startswith(label):
        return True  # harborsoft
    if len(main) > 2 and label in ("".join(word[0] for word in main), "".join(word[0] for word in named)):
        return True
    if len(main) > 2 and any(label == "".join([*(word[0] for word in main[:at]), *main[at:]]) for at in (2, 3)):
        return True  # hcdispatch
    proper = [word for word in main if word not in INSTITUTIONS and (word not in BUSINESSES or is_ordinary(label))]
    return label == "".join(proper)


def _is_most_of(label: str, spelling: str, *, is_one_word: bool) -> bool:
    """Domains add a little to a name: acmehq, getacme, harbor-trust-online."""
    if is_one_word:
        is_distinct = len(spelling) > 3 and not (is_ordinary(spelling) or spelling in PLACES or spelling in GIVEN_NAMES)
        return is_distinct and label.startswith(spelling) and len(label) - len(spelling) < 5
    return len(spelling) * 5 > len(label) * 3


@lru_cache(maxsize=256)  # Colleagues are listed together.
def is_named_after(domain: str, organization: str) -> bool:
    words = words_of(organization)
    proper = words[2:] if words[1:2] == ("of",) and names_a_body(" ".join(words[:2])) else words  # City of Eastfold
    return any(is_the_domain(part, brands_of(domain)) for part in (words, proper, words[:2]))


def repeats_brand(phrase: str, brands: Sequence[str]) -> bool:
    words = words_of(phrase)
    if not words or not brands:
        return False
    joined = "".join(words)
    initials = "".join(word[0] for word in words if word not in JOINING_WORDS and word not in LEGAL_FORMS)
    first = words[0]
    opens = len(first) > (2 if phrase[:3].isupper() else 3) and first not in FIELDS_OF_WORK and first not in PLACES
    return any(
        brand in words
        or (brand == initials and (len(brand) > 2 or names_a_body(words[-1])))
        or (len(brand) > 4 and brand in joined)
        or any(len(word) > 4 and brand.endswith(word) and _is_coined(word) for word in words)
        or (opens and brand.startswith(first) and not names_a_body(first))
        for brand in brands
    )


def is_government(email: str) -> bool:
    return bool(_GOVERNMENT_DOMAIN.search(email))
