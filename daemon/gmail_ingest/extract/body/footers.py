"""What the foot of a newsletter says of its publisher."""

import re
from collections.abc import Sequence
from itertools import filterfalse, islice

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.imprints import read_imprint
from gmail_ingest.extract.body.lines import ends_in_an_advertisement, is_prose
from gmail_ingest.extract.fields.links import read_links
from gmail_ingest.extract.fields.organizations import repeats_brand
from gmail_ingest.extract.fields.phones import NUMBER, HomeRegion, Locale, is_number_line, read_phones
from gmail_ingest.extract.fields.places import PLATFORM_ADDRESS, has_postcode, is_place, postal_addresses, street_start
from gmail_ingest.extract.headers.mailboxes import brands_of, local_words

_OUR_NUMBER = re.compile(
    r" (?=[uUmo])(?:(?<=[Cc]all |CALL |tact |each |ling |hone )|(?<=out to )|(?<=[Gg]ive )(?=[\w ]{2,30} a call))"
    r"(?:us|U[Ss]|(?:my|our)(?: [\w.,]{1,20}){0,3} (?:offices?|staff|team|cell|mobile))\b(?: a call)?"
)
_SENTENCE = re.compile(r"(?:[^.\n]|\.(?! [A-Z]|$)|(?:(?<= at| on| or)|(?<= at[: ])|(?<= at: ))\n|\n(?=at )){0,160}")
_CALL = re.compile(
    r"(?i)(?:.*questions\? |\W*)(?:(?:for|to) (?!.*(?:remov|unsub))[\w ,']{3,50}?[ ,])?(?:or |please |just )?"
    r"call(?: now| today| toll.free){0,2}(?: at| on)?[ :]+(?=[+(\d])"
)
_CONTACT = re.compile(r"(?:[Cc]ontact|[Cc]all) (?:the )?((?:[A-Z][\w&.-]* ){1,4})(?:at|on) (?=[+(\d])")
_LABELLED = re.compile(
    r"\W*(?:Phone|Tel|Telefon[eo]?|Telephone|Téléphone|Teléfono|Fon|T|P|Ph|Main|Office|Fax|Mob(?:ile)?|Cell|WhatsApp|Toll.?free|Voice|电话|電話)\b",
    re.IGNORECASE,
)
_EVENT = re.compile(r"\d ?[ap]\.?m\b|\b(?:where|when|location|venue):|day, \w+ \d", re.IGNORECASE)
_OPENING_HOURS = re.compile(r"(?i)hours|\bopen\b|\bmon\w*\.? ?(?:[-–]|to|through) ?(?:thu|fri|sat)")
_LAST_LINES = 12  # where "For details, call" is the publisher's own invitation
_ANOTHER_PURPOSE = re.compile(r"(?i)remov|unsub|opt.?out|fax|dial|meeting|hotline|@| (?:at|on)$")
_MAX_LINES = 70
_MAX_PROSE = 7


def read_footer(text: str, email: str, region: HomeRegion) -> list[Claim]:
    footer = _footer(text[-20_000:].split("\n"))
    brands = brands_of(host_of(email))
    locale = Locale("\n".join(line[:200] for line in footer[-30:]), [email], region)
    offices = _last_cluster([at for at, line in enumerate(footer) if has_postcode(line) and not _is_venue(footer, at)])
    near_office = {at + step for at in offices for step in range(-1, 4)}
    start = offices[0] if offices else 0
    addresses = [(address, at) for address, at in postal_addresses(footer) if at in offices] if offices else []
    staffed = [(address, at) for address, at in addresses if NUMBER.search(" ".join(footer[at + 1 : at + 3])[:30])]
    facts = [
        Claim(Field.ADDRESS, address, line=footer[at], rule="postal_address")
        for address, at in staffed[:1] or addresses[-1:]
    ]
    for at, line in enumerate(footer):
        if (at > start - 4 or at >= len(footer) - _LAST_LINES) and NUMBER.search(line):
            if ends_in_an_advertisement(footer[at - 1]) or PLATFORM_ADDRESS.search(line) or _is_at_a_venue(footer, at):
                continue
            is_small_print = at in offices or ((at in near_office or _is_labelled(line)) and not is_prose(line))
            if (is_small_print or _is_closing_number(footer, at)) and at > start - 4 and line[0] != ">":
                facts += read_phones(line, locale, footer[at - 1])
            elif at >= len(footer) - _LAST_LINES and (call := _invitation(line[:200], (*brands, *local_words(email)))):
                facts += [fact._replace(line=line) for fact in read_phones(line[: call.end() + 22], locale)][:1]
        if ("http" in line or "www." in line) and len(line) < 1000:
            facts += read_links(line, brands, any_site=False)
    for cue in islice(_OUR_NUMBER.finditer(text), 20):
        is_sponsors = ends_in_an_advertisement(text[max(cue.start() - 400, 0) : cue.start()])
        if not is_sponsors and (sentence := _SENTENCE.match(text, cue.end())):
            line = text[max(cue.start() - 60, 0) : cue.start()].rpartition("\n")[2] + text[cue.start() : sentence.end()]
            facts += [fact._replace(line=line) for fact in read_phones(sentence[0].replace("\n", " "), locale)]
    owner = read_imprint(footer, offices, brands)
    return [fact._replace(strength=Strength.FAIR) for fact in facts] + ([owner] if owner else [])


def _invitation(line: str, brands: Sequence[str]) -> re.Match[str] | None:
    """To call, or to contact the publisher by its name or its mailbox's."""
    by_name = _CONTACT.search(line)
    return by_name if by_name and repeats_brand(by_name[1], brands) else _CALL.match(line)


def _is_labelled(line: str) -> bool:
    """As a number, or by the town of an office."""
    label, colon, _ = line[:40].partition(":")
    return bool(
        _LABELLED.match(line) or (colon and NUMBER.search(line[:100]) and is_place(label.removesuffix(" Office")))
    )


def _is_closing_number(footer: Sequence[str], at: int) -> bool:
    """At the very end, numbers by themselves or behind a street, unless the words above lead to them."""
    line = footer[at]
    if len(footer) - at > _LAST_LINES // 2 or line[-1] == "." or is_prose(line):
        return False
    return street_start(line) is not None or (is_number_line(line) and not _ANOTHER_PURPOSE.search(footer[at - 1]))


def _is_venue(footer: Sequence[str], at: int) -> bool:
    is_small_print = len(footer) - at < 4 and " | " in footer[at]
    above = [] if is_small_print else footer[max(at - 3, 0) : at]
    nearby = " ".join(line[-150:] for line in [*filterfalse(is_prose, above), footer[at]])
    return bool(_EVENT.search(nearby)) and not _OPENING_HOURS.search(nearby)


def _is_at_a_venue(footer: Sequence[str], at: int) -> bool:
    """Whether a number stands beside or just below an event's address."""
    for near in (at, max(at - 1, 0)):
        if has_postcode(footer[near]) or street_start(footer[near]) is not None:
            return _is_venue(footer, near)
    return False


def _last_cluster(lines: list[int]) -> list[int]:
    """A list of offices stands together. An address further up is an event's."""
    gaps = [at for at in range(1, len(lines)) if lines[at] - lines[at - 1] > 9]
    return lines[gaps[-1] :] if gaps else lines


def _footer(lines: Sequence[str]) -> list[str]:
    """The last lines, back through the small print to where the articles end."""
    footer: list[str] = []
    prose = 0
    has_address = False
    for line in filter(None, map(str.strip, reversed(lines[-3 * _MAX_LINES :]))):
        if len(line) > 90 and is_prose(line):
            prose += 3 if has_address else 1
        elif not has_address:
            has_address = has_postcode(line)
        footer.append(line)
        if prose >= _MAX_PROSE or len(footer) >= _MAX_LINES:
            break
    return footer[::-1]
