"""Phone numbers in short lines. A pattern finds candidates; the phonenumbers library judges them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import phonenumbers
from propcache.api import cached_property

from gmail_ingest.contacts.claims import Claim, Field
from gmail_ingest.extract.fields.places import regions_in
from gmail_ingest.extract.lexicon.words import WordList, read_table, squeeze, words_of

_LABELS = read_table("phone_labels")
_NOT_PHONES = WordList("not_phones")

NUMBER = re.compile(r"[+(\d](?<![\d/=#$€_%+-].)(?<![a-z]{2}[a-z][\d])(?>[ ().+/‐‑–-]{0,3}+\d){6,36}+(?![\d@%]|[:,]\d)")
LABELLED_NUMBER = re.compile(r"(?:tel|phone|mobile|cell|direct|office|[tpmcod])\b[.: ]+[+(\d]", re.IGNORECASE)
_NORTH_AMERICAN = re.compile(r"(?<!\d)(?:1[ .-]{0,3})?\(?[2-9]\d\d\)?[ ./‐‑–-]{0,3}\d{3}[ .‐‑–-]{1,3}\d{4}(?!\d)")
_DATE_OR_IP = re.compile(
    r"\d{1,4}([./-])\d\d?\1\d{2,4}(?: |$)|\d{1,3}(?:\.\d{1,3}){3}$|\d{5}-\d{4}$|\d\d[.:]\d\d ?[-–]"
    r"|(?:[0-2]?\d|3[01])[./](?:[0-2]?\d|3[01])?[./]?(?:20\d\d)? ?[-–] ?[0-3]?\d[./][0-3]?\d(?:[./]|$)"  # 3.8.-21.8.
    r"|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d$"
)
_SECOND_NUMBER = re.compile(r"(?=\+)|(?<=[\d .-]{8}) / (?=0(?:[ .-]?\d){8})")
_OPEN_BRACKET = re.compile(r" ?\(\d+$|^\( (?!.*\))")  # 202-555-0143 (24 hours); and Wingdings' telephone is "("
_EXTENSION = re.compile(
    r"[ ,;(]{0,3}(?:ext(?:ension|n)?|x|#|int(?:erno)?|poste|ramal|durchwahl|dw|app|доб|内線|分机|分機|转|轉)"
    r"[ .:：#=]{0,3}(\d{1,6})(?![\d-])\)?",
    re.IGNORECASE,
)
_OTHER_ENDINGS = re.compile(r"(?<=\d) ?/ ?-\d{1,4}$| / .*|(?<=[\d -]{9})/.*|(?: - \d{5,7})+$")  # 555 0143/-44
_COUNTRY_CODE = re.compile(r"\(?([1-9]\d{0,2})(?:\) ?|[ .-])(?=\(?\d)")
_CHINESE_MOBILE = re.compile(r"1[3-9]\d(?:\d{8}|[ -]\d{4}[ -]\d{4})")
_WITHOUT_TRUNK = {
    "IN": re.compile(r"[6-9]\d{4}[ -]\d{5}"),
    "BR": re.compile(r"\(\d\d\) ?9? ?\d{4}[ .-]\d{4}"),
    "CO": re.compile(r"\(?(?:3\d|60)\d\)? ?\d{3} ?\d{4}"),
    "TR": re.compile(r"\(?[2-5]\d\d\)? \d{3} \d\d \d\d"),
}
_URL = re.compile(r"(?:https?://|www\.)\S+")
_WORD_AFTER = r" ?[-–]? ?(?:[(\[]([^\W\d]+)(?: \w+)?[)\]](?! ?:)|([^\W\d]+)\.? ?(?:$|[|,;•·/]| {2}%s))"
_LABEL_AFTER = re.compile(_WORD_AFTER % "")
_EACH_LABEL_AFTER = re.compile(_WORD_AFTER % r"| (?=[+(\d])")  # 555-0101 office 555-0102 fax
_GENERIC_COUNTRY_DOMAINS = frozenset(
    ["IO", "CO", "AI", "ME", "TV", "FM", "LY", "CC", "TO", "WS", "GG", "SO", "SH", "IM"]
)
_COLOMBIAN = (".com.co", ".edu.co", ".gov.co", ".org.co")
_COUNTRY_HOST = re.compile(r"(?:in|cn|jp|de|fr|au|br|kr|tw)\.[^.]+\.com$")  # in.acme.com
_FRENCH = re.compile(r"0[1-9]([ .])\d\d(?:\1\d\d){3}")
_KANA = re.compile("[\u3040-\u30ff〒]")
_HAN = re.compile("[\u4e00-\u9fff]")
_AFTER_A_LABEL = frozenset(["no", "nr", "number", "line", "at", "is", "us", "me", "on", "icon", "logo"])
_ZONE_REGIONS = {"+0530": "IN", "+0545": "NP", "+0330": "IR", "+0800": "CN", "+0900": "JP"}
_TIME_ZONE = re.compile("|".join(map(re.escape, _ZONE_REGIONS)))
_JOINED_EXTENSION = re.compile(r"((?:\+|00).*\d{7}|[+0].*\d{4} \d{4}(?=-))[ -](\d{2,5})")  # +86 21 55550143-214
_COMMA_AFTER_CODE = re.compile(r"(\+ ?\d{1,3}), ?(?=\d)")
_WRAPPED = re.compile(r"\n(?=\d{3}[ -]\d{3})(?:(?<=\(\d{3}\)\n)|(?<= 0\d{4}\n)|(?<= 0\d{3}\n))")
_FOREIGN_SHAPE = re.compile(r"\.|^\(\d+-")  # (84-4) 555 0143
_DOT_IN_NUMBER = re.compile(r"[•·](?<=\d{3}.)(?=\d{3})")
_FAX_TO = re.compile(r"(?i)(?<!or )\bfax(?: \w+){0,3} to\W*$")
_ASIDE = re.compile(r"\([^()]*\)")
_MAX_LINE = 600


class HomeRegion(NamedTuple):
    """Where a national number may lie if nothing near it says."""

    of_operator: str
    of_clock: str = ""  # where the time zone of the Date header is mostly one country's


def home_region(setting: str, date_header: str) -> HomeRegion:
    zone = _TIME_ZONE.search(date_header[:80])
    return HomeRegion(setting.upper(), _ZONE_REGIONS[zone[0]] if zone else "")


class Locale:
    """The countries in which a national number may lie: those the message points to, or else the operator's."""

    def __init__(self, nearby: str, emails: Sequence[str], home: HomeRegion) -> None:
        self._nearby = nearby[-3000:]
        self._emails = emails
        self.default, self._of_clock = home

    @cached_property
    def hints(self) -> list[str]:
        regions = []
        for number in NUMBER.findall(self._nearby):
            if number[0] == "+" and (full := to_e164(number, "")):
                regions.append(phonenumbers.region_code_for_country_code(phonenumbers.parse(full).country_code or 0))
        endings = [email.rpartition(".")[2].upper().replace("UK", "GB") for email in self._emails]
        regions += [code for code in endings if len(code) == 2 and code not in _GENERIC_COUNTRY_DOMAINS]
        regions += ["CO" for email in self._emails if email.endswith(_COLOMBIAN)]
        regions += regions_in(self._nearby)
        regions += [host[:2].upper() for email in self._emails if _COUNTRY_HOST.match(host := email.rpartition("@")[2])]
        regions += ["FR"] if _FRENCH.search(self._nearby) else []
        regions += ["JP"] if _KANA.search(self._nearby) else ["CN"] if _HAN.search(self._nearby) else []
        regions += ["US" for code in endings if code in ("GOV", "MIL")]
        regions.append(self._of_clock)
        return [region for region in dict.fromkeys(regions) if region in phonenumbers.SUPPORTED_REGIONS][:4]

    def read(self, number: str, *, labelled: bool, label_regions: Sequence[str] = ()) -> str | None:
        """`label_regions` are named just before the number, as in a list of offices."""
        if "+" in number[:2]:
            return to_e164(number.replace("+011", "+"), "")  # Americans add the code that they dial to get abroad.
        if number.lstrip("(").startswith("00") and (labelled or " " in number or "-" in number):
            return to_e164("+" + number.lstrip("(")[2:], "")
        if number.startswith("011") and (labelled or " " in number) and len(number) > 14:
            return to_e164("+" + number[3:], "")
        is_american = bool(_NORTH_AMERICAN.fullmatch(number))
        if is_american and self._is_american_anyway(label_regions):
            return to_e164(number, "US")
        regions = (*label_regions[:1], *self.hints)
        code = _COUNTRY_CODE.match(number)
        international = to_e164("+" + number, "") if code or labelled else None
        if international and code and f"{_country_code(regions[0]) if regions else ''}" == code[1] and not is_american:
            return international
        if _CHINESE_MOBILE.fullmatch(number) and "US" not in regions[:1]:  # It would pass for 1 and an American number.
            is_chinese = "CN" in (*regions, self.default) or not number.isdigit() or not to_e164(number, "US")
            return to_e164(number, "CN") if is_chinese and (labelled or not number.isdigit()) else None
        if is_american and self._of_clock and regions == (self._of_clock,):
            regions = ()  # People abroad keep American numbers, and write them as Americans do.
        is_abroad = bool(label_regions) and not labelled and _country_code(label_regions[0]) != 1
        for region in label_regions[:1] if is_abroad and is_american else (*regions, self.default):
            if _suits(number, region, labelled or region in label_regions, is_american) and (
                full := to_e164(number, region)
            ):
                return full
        if not international or is_american:
            return None
        # A country code without its plus is believed if it is set apart, or if the message agrees.
        is_set_apart = code and (labelled or number[0] == "(") and len(international) > 10
        if is_set_apart and code and phonenumbers.parse(international).country_code == int(code[1]):
            return international
        if labelled and number.isdigit() and len(number) > 11:
            return international  # too long to be a national number
        return (
            international
            if international.startswith(tuple(f"+{_country_code(region)}" for region in regions))
            else None
        )

    def _is_american_anyway(self, label_regions: Sequence[str]) -> bool:
        """Spares working out the hints where none could change the answer."""
        has_country_domain = any(email[-3:-2] == "." for email in self._emails)
        return self.default == "US" and not label_regions and not has_country_domain and "+" not in self._nearby


def _country_code(region: str) -> int:
    return phonenumbers.country_code_for_region(region) if region in phonenumbers.SUPPORTED_REGIONS else 0


def _suits(number: str, region: str, labelled: bool, is_american: bool) -> bool:
    """Whether the country's people write numbers so. In some countries nearly any digits are a valid number."""
    if not _country_code(region):
        return False
    if _country_code(region) == 1:
        return is_american or (labelled and number.lstrip("(")[0] != "0" and not _FOREIGN_SHAPE.search(number))
    if not labelled and (number.isdigit() or sum(map(str.isdigit, number)) < (9 if region in ("DE", "AT") else 7)):
        return False
    if (form := _WITHOUT_TRUNK.get(region)) and form.fullmatch(number):
        return True
    trunk = phonenumbers.ndd_prefix_for_region(region, True)
    return (
        number.lstrip("( ").startswith(trunk) or (region in ("IN", "CN", "BR") and labelled)
        if trunk
        else labelled or " " in number
    )


@lru_cache(maxsize=1024)
def to_e164(number: str, region: str) -> str | None:
    try:
        if region == "US" and _NORTH_AMERICAN.fullmatch(number):  # Spares most of the library's work.
            parsed = phonenumbers.PhoneNumber(1, int("".join(filter(str.isdigit, number))[-10:]))
        else:
            parsed = phonenumbers.parse(number.replace("(0)", ""), region or None)
    except phonenumbers.NumberParseException:
        return None
    is_american = parsed.country_code == 1 and phonenumbers.is_valid_number_for_region(parsed, "US")
    if not (is_american or phonenumbers.is_valid_number(parsed)):
        return None
    return phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164)


def read_phones(line: str, locale: Locale, above: str = "") -> Iterator[Claim]:
    """`above` is the line before, where a label may stand alone."""
    if len(line) > _MAX_LINE:
        return
    text = line if line.isascii() else _DOT_IN_NUMBER.sub(".", line)
    if not NUMBER.search(text):
        return
    text = _URL.sub(" ", text if text.isascii() else unicodedata.normalize("NFKC", text).replace("ー", "-"))
    text = _COMMA_AFTER_CODE.sub(r"\1 ", text) if "+" in text else text
    labels_follow = text[:1] in "+(123456789" and text.rpartition(" ")[2].lower() in _LABELS
    label_after = _EACH_LABEL_AFTER if labels_follow else _LABEL_AFTER
    position = 0
    seen = set()
    while found := NUMBER.search(text, position):
        number = found[0]
        before = text[position : found.start()]
        position = found.end()
        if "+" not in number[:2] and (american := _NORTH_AMERICAN.search(number)) and _is_crowded(number, american):
            number, position = american[0], found.start() + american.end()
        elif second := _SECOND_NUMBER.search(number, 2):
            number = number[: second.start()]
            position = found.start() + second.end()
        number = _OPEN_BRACKET.sub("", number)
        if _names_another_number(words_of(before[-40:])[-4:]) or text[position : position + 2] in (",,", "#"):
            return
        is_labelled_above = not before.strip() and found.start() <= 2 and (len(above) <= 15 or above.endswith(":"))
        label = _label_before(above if is_labelled_above else before)
        if extension := _EXTENSION.match(text, position):
            position = extension.end()
        after = label_after.match(text, position) if label in (None, "plain") else None
        if after and (word := squeeze(after[1] or after[2])) in _LABELS and (label is None or after[1]):
            label, position = _LABELS[word], after.end()
        if _DATE_OR_IP.match(number) and not (label and number.count(".") > 2 and "-" not in number):
            continue
        nearby = regions_in(before[-30:]) if before.rstrip().endswith((":", ")", " at")) and "+" not in number else []
        first = _OTHER_ENDINGS.sub("", number)  # of two numbers, or of one with a choice of endings
        readings = (first, number) if "/-" in number.replace(" ", "") else dict.fromkeys((number, first))
        found_numbers = (locale.read(reading, labelled=label is not None, label_regions=nearby) for reading in readings)
        full = next(filter(None, found_numbers), None)
        dialled = extension[1] if extension else ""
        if not full and (joined := _JOINED_EXTENSION.fullmatch(number)):
            full, dialled = locale.read(joined[1], labelled=True), joined[2]
        for each in (full, *_alternative(number, full)) if full and label != "pager" else ():
            if each in seen:
                continue
            seen.add(each)
            yield Claim(
                Field.FAX if label == "fax" else Field.PHONE,
                each,
                label=label if label in ("work", "mobile", "home") else "",
                line=line,
                rule="labelled_number" if label else "bare_number",
                extension=dialled,
            )


def _names_another_number(words: tuple[str, ...]) -> bool:
    """As "Invoice" and "Seminar-Nr." do, unlike "Direct Dial" and "Tel. Nr."."""
    if len(words) > 1 and words[-1] in ("nr", "dial"):
        return words[-2] not in _LABELS
    return _NOT_PHONES.occurs_in(words)


def _alternative(written: str, first: str) -> list[str]:
    """The second of "+852 2555 0143 / 2555 0144", which shares the first's country and area."""
    digits = "".join(filter(str.isdigit, written[9:].partition("/")[2]))
    if not 6 < len(digits) < len(first) - 1 or digits[0] == "0" or first.endswith(digits):
        return []
    return list(filter(None, [to_e164(first[: -len(digits)] + digits, "")]))


def with_numbers_unwrapped(text: str) -> str:
    """A number may be broken at the end of a line, after its area code."""
    return _WRAPPED.sub(" ", text)


def is_number_line(line: str) -> bool:
    """Whether it holds a number and little else."""
    if len(line) > _MAX_LINE or not NUMBER.search(line):
        return False
    words = words_of(_ASIDE.sub(" ", NUMBER.sub(" ", line.partition("[image")[0])))
    return sum(word not in _LABELS and word not in ("no", "number", "toll", "or") for word in words) < 3


def _is_crowded(number: str, american: re.Match[str]) -> bool:
    """Whether a ZIP code or a second number has run into an American number."""
    before = number[: american.start()]
    return bool(re.fullmatch(r"\d{5}(?:-\d{4})?[ /–-]+", before)) or (
        not before and number[american.end() :][:1] in (" ", "/")
    )


def _label_before(before: str) -> str | None:
    if before.endswith("<tel:"):
        before = before[:-5] if words_of(before[-30:-5])[-1:] and words_of(before[-30:-5])[-1] in _LABELS else "tel"
    words = words_of(before[-30:].rstrip(" |").rpartition("|")[2])[-3:]
    if before.rstrip(" :.").endswith(")") and len(words) > 1 and words[-1] not in _LABELS:
        words = words[:-1]  # Tel (UK):
    while words and words[-1] in _AFTER_A_LABEL:
        words = words[:-1]
    if before.rstrip(" :\ufe0f").endswith("📠") or (words[-1:] == ("to",) and _FAX_TO.search(before)):
        return "fax"
    if not words or words[-1] not in _LABELS:
        return "plain" if before.rstrip(" :\ufe0f").endswith(("☎", "📞", "✆", "📱", "☏")) else None
    label = _LABELS[words[-1]]
    earlier = _LABELS.get(words[-2]) if len(words) > 1 and len(words[-2]) > 2 else None
    if label == "fax" and earlier == "plain" and re.search(r"\w\.? ?[/&+] ?\w+\W*$", before[-30:]):
        return "plain"  # Tel/Fax
    return earlier if label == "plain" and earlier else label
