"""Phone numbers in short lines. A pattern finds candidates; the phonenumbers library judges them."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import phonenumbers

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.fields.places import regions_in
from gmail_ingest.extract.lexicon.words import WordList, read_table, squeeze, words_of

_LABELS = read_table("phone_labels")
_NOT_PHONES = WordList("not_phones")

NUMBER = re.compile(r"[+(\d](?<![\d/=#$€_%+-].)(?<![a-z]{2}[a-z][\d])(?:[ ().+/‐‑–-]{0,3}+\d){6,24}+(?![\d@%]|[:,]\d)")
LABELLED_NUMBER = re.compile(r"(?:tel|phone|mobile|cell|direct|office|[tpmcod])\b[.: ]+[+(\d]", re.IGNORECASE)
_NORTH_AMERICAN = re.compile(r"(?<!\d)(?:1[ .-]{0,3})?\(?[2-9]\d\d\)?[ ./‐‑–-]{0,3}\d{3}[ .‐‑–-]{1,3}\d{4}(?!\d)")
_DATE_OR_IP = re.compile(
    r"\d{1,4}([./-])\d\d?\1\d{2,4}(?: |$)|\d{1,3}(?:\.\d{1,3}){3}$|\d{5}-\d{4}$|\d\d[.:]\d\d ?[-–]"
)
_OPEN_BRACKET = re.compile(r" ?\(\d+$")  # 202-555-0143 (24 hours)
_URL = re.compile(r"(?:https?://|www\.)\S+")
_LABEL_AFTER = re.compile(
    r" ?(?:(?:x|ext\.?) ?\d+ ?)?[-–]? ?(?:[(\[]([^\W\d]+)(?: \w+)?[)\]](?! ?:)|([^\W\d]+)\.? ?(?:$|[|,;•·/]| {2}))"
)
_GENERIC_COUNTRY_DOMAINS = frozenset(
    ["IO", "CO", "AI", "ME", "TV", "FM", "LY", "CC", "TO", "WS", "GG", "SO", "SH", "IM"]
)
_MAX_LINE = 600


class Locale:
    """The countries in which a national number may lie: those the message points to, or else the operator's."""

    def __init__(self, nearby: str, emails: Sequence[str], default: str) -> None:
        self._nearby = nearby[-3000:]
        self._emails = emails
        self.default = default.upper()

    @cached_property
    def hints(self) -> list[str]:
        regions = []
        for number in NUMBER.findall(self._nearby):
            if number[0] == "+" and (full := to_e164(number, "")):
                regions.append(phonenumbers.region_code_for_country_code(phonenumbers.parse(full).country_code or 0))
        endings = [email.rpartition(".")[2].upper().replace("UK", "GB") for email in self._emails]
        regions += [code for code in endings if len(code) == 2 and code not in _GENERIC_COUNTRY_DOMAINS]
        regions += regions_in(self._nearby)
        regions += ["US" for code in endings if code in ("GOV", "MIL")]
        return [region for region in dict.fromkeys(regions) if region in phonenumbers.SUPPORTED_REGIONS][:4]

    def read(self, number: str, *, labelled: bool) -> str | None:
        if "+" in number[:2]:
            return to_e164(number, "")
        if number.lstrip("(").startswith("00") and (labelled or " " in number):
            return to_e164("+" + number.lstrip("(")[2:], "")
        if number.startswith("011") and (labelled or " " in number) and len(number) > 14:
            return to_e164("+" + number[3:], "")
        is_american = bool(_NORTH_AMERICAN.fullmatch(number))
        for region in (*self.hints, self.default):
            if _suits(number, region, labelled, is_american) and (full := to_e164(number, region)):
                return full
        if labelled and len(re.findall(r"\d", number)) > 10 and number.lstrip("(")[0] != "0":
            full = to_e164("+" + number, "")  # A country code without its plus is believed only if the message agrees.
            codes = (f"+{phonenumbers.country_code_for_region(region)}" for region in self.hints)
            return full if full and full.startswith(tuple(codes)) else None
        return None


def _suits(number: str, region: str, labelled: bool, is_american: bool) -> bool:
    """Whether the country's people write numbers so. In some countries nearly any digits are a valid number."""
    if phonenumbers.country_code_for_region(region) == 1:
        return is_american or (labelled and number.lstrip("(")[0] != "0")
    if not labelled and number.isdigit():
        return False
    trunk = phonenumbers.ndd_prefix_for_region(region, True)
    return (
        number.lstrip("( ").startswith(trunk) or (region in ("IN", "CN") and labelled)
        if trunk
        else labelled or " " in number
    )


@lru_cache(maxsize=1024)
def to_e164(number: str, region: str) -> str | None:
    try:
        parsed = phonenumbers.parse(number.replace("(0)", ""), region or None)
    except phonenumbers.NumberParseException:
        return None
    if not phonenumbers.is_valid_number(parsed):
        return None
    return phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164)


def read_phones(line: str, locale: Locale, above: str = "") -> Iterator[Claim]:
    """`above` is the line before, where a label may stand alone."""
    if len(line) > _MAX_LINE or not NUMBER.search(line):
        return
    text = _URL.sub(" ", line)
    position = 0
    seen = set()
    while found := NUMBER.search(text, position):
        number = found[0]
        before = text[position : found.start()]
        position = found.end()
        if "+" not in number[:2] and (american := _NORTH_AMERICAN.search(number)) and _is_crowded(number, american):
            number, position = american[0], found.start() + american.end()
        elif "+" in number[2:]:
            number = number[: number.index("+", 2)]
            position = found.start() + len(number)
        number = _OPEN_BRACKET.sub("", number)
        if _NOT_PHONES.occurs_in(words_of(before[-40:])[-4:]) or text[position : position + 2] in (",,", "#"):
            return
        label = _label_before(before if before.strip() or found.start() > 2 or len(above) > 15 else above)
        after = _LABEL_AFTER.match(text, position) if label in (None, "plain") else None
        if after and (word := squeeze(after[1] or after[2])) in _LABELS and (label is None or after[1]):
            label, position = _LABELS[word], after.end()
        if _DATE_OR_IP.match(number) and not (label and number.count(".") > 2):
            continue
        full = locale.read(number, labelled=label is not None)
        if full is None and " / " in number:  # two numbers, or one with a choice of endings
            full = locale.read(number.partition(" / ")[0], labelled=label is not None)
        if full and full not in seen and label != "pager":
            seen.add(full)
            kind = Field.FAX if label == "fax" else Field.PHONE
            yield Claim(kind, full, line=line, label=label if label in ("work", "mobile", "home") else "")


def _is_crowded(number: str, american: re.Match[str]) -> bool:
    """Whether a ZIP code or a second number has run into an American number."""
    before = number[: american.start()]
    return bool(re.fullmatch(r"\d{5}(?:-\d{4})?[ /–-]+", before)) or (
        not before and number[american.end() :][:1] == " "
    )


def _label_before(before: str) -> str | None:
    if before.endswith("<tel:"):
        before = before[:-5] if words_of(before[-30:-5])[-1:] and words_of(before[-30:-5])[-1] in _LABELS else "tel"
    words = words_of(before[-30:].rstrip(" |").rpartition("|")[2])[-3:]
    if before.rstrip(" :.").endswith(")") and len(words) > 1 and words[-1] not in _LABELS:
        words = words[:-1]  # Tel (UK):
    if words[-1:] in (("no",), ("nr",), ("number",), ("line",), ("at",), ("is",)):
        words = words[:-1]
    if not words or words[-1] not in _LABELS:
        return "plain" if before.rstrip(" :\ufe0f").endswith(("☎", "📞", "✆", "📱")) else None
    label = _LABELS[words[-1]]
    earlier = _LABELS.get(words[-2]) if len(words) > 1 and len(words[-2]) > 2 else None
    if label == "fax" and earlier == "plain" and re.search(r"\w\.? ?[/&+] ?\w+\W*$", before[-30:]):
        return "plain"  # Tel/Fax
    return earlier if label == "plain" and earlier else label
