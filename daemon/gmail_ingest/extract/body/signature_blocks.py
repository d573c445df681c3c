"""What the lines of a signature say of its author."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.lines import is_sign_off
from gmail_ingest.extract.body.signers import Signer
from gmail_ingest.extract.fields import names
from gmail_ingest.extract.fields.affiliations import Block, Phrase, read_affiliation
from gmail_ingest.extract.fields.cues import remembered_by_sender
from gmail_ingest.extract.fields.links import read_links
from gmail_ingest.extract.fields.name_parsing import Name, read_name
from gmail_ingest.extract.fields.organizations import is_government, is_the_domain, repeats_brand
from gmail_ingest.extract.fields.phones import (
    NUMBER,
    HomeRegion,
    Locale,
    read_phones,
    with_numbers_unwrapped,
)
from gmail_ingest.extract.fields.phrases import has_legal_form, names_a_body
from gmail_ingest.extract.fields.places import is_place, postal_addresses
from gmail_ingest.extract.fields.titles import is_title
from gmail_ingest.extract.headers.mailboxes import brands_of, is_role
from gmail_ingest.extract.lexicon.words import words_of

RULE = re.compile(r"[-_=—–*~#+.─━＝＊■□◆◇ ]{2,}|[—–]")
_LOGO = re.compile(r"\[image: (?:logo (?:of |for )?)?([^\]]+?)(?:[ _-]logo)?\]", re.IGNORECASE)
_NOT_A_LOGO = frozenset(["icon", "banner", "image", "signature", "website", "facebook", "twitter", "linkedin", "on"])
_OTHERS_LINE = re.compile(
    r"(?i)^\W*(?:for )?(?:scheduling|reprints|se[ck]retari?(?:y|at))(?: \(.*\))? ?:|subscribe"
    r"|\bmy (?:assistant|husband|wife|son|daughter)\b|\bcall (?:your|congress)\b"
)
_CALLED = re.compile(r"\b(?:call|contact) ([A-Z][a-z]+ [A-Z][\w ]{2,30}) (?:at|on) $")
_QUOTATION = re.compile(r"[\"“].{15,}[\"”] ?[-–—~]")  # with its author
_SERVICE_DESK = re.compile(r"(?i)help ?desk|(?:technical|customer) (?:support|service)")
_UNFINISHED = (" &", " and", " of", " for")


class SignatureBlock(NamedTuple):
    above: str  # the line before it, if that shows an image
    lines: tuple[str, ...]
    anchor: int  # the line with the name, or else the one that opens it
    name: Name | None


@remembered_by_sender
def read_signature_block(block: SignatureBlock, signer: Signer, region: HomeRegion) -> Sequence[Claim]:
    above, lines, anchor, name = block
    email, shown = signer.email, signer.shown
    written = [line for line in lines if line]
    is_name_alone = name is not None and all(line in (name.full, "--") or is_sign_off(line) for line in written)
    facts = [] if is_name_alone else _details(written, email, name.full if name else shown, region)
    brands = brands_of(host_of(email))
    for fact in facts:
        if fact.field is Field.WEBSITE:
            brands += brands_of(fact.value.split("/")[2])
    is_full = name is not None and names.is_full(name.full)
    if (
        (name and not is_name_alone)
        or facts
        or (not name and lines[0] == "--")
        or any(has_legal_form(line) or (not name and is_the_domain(words_of(line), brands)) for line in written[:4])
        or (not shown and any(is_title(line) or names_a_body(line) for line in written[1:3]))
    ):
        phrases = _phrases(block, signer)[:12]
        if not name and not shown and _is_unspaced_name(phrases):
            name, is_full = Name(phrases.pop(0).text), True
        phrases += _logos([above, *lines], brands)
        has_details = any(fact.field is not Field.SOCIAL for fact in facts)
        about = f"block under the name of {email}"
        facts += read_affiliation(Block(about, phrases, brands, bool(name), has_details, is_government(email)))
    if name:
        line = lines[anchor]
        facts += [Claim(Field.TITLE, name.office, line=line, rule="office_before_name")] if name.office else []
        strength = Strength.STRONG if is_full else Strength.WEAK
        facts.append(Claim(Field.NAME, name.full, line=line, strength=strength, rule="scored_signer"))
    return tuple(facts)


def _phrases(block: SignatureBlock, signer: Signer) -> list[Phrase]:
    """Those under the name, then those above it, without the name it"""
    _, lines, anchor, name = block
    phrases: list[Phrase] = []
    is_apart = False
    for at in (*range(anchor, len(lines)), *range(anchor)):
        line = lines[at]
        if not line or RULE.fullmatch(line) or is_sign_off(line) or _QUOTATION.match(line):
            continue
        texts = signer.phrases_in(line)
        is_apart = is_apart or (not texts and "[image" not in line and any(map(str.isdigit, line)))
        for text in texts:
            if phrases and (phrases[-1].text.endswith(_UNFINISHED) or (line.startswith("and ") and text == texts[0])):
                text = f"{phrases.pop().text} {text}"
            own = read_name(text) if name and at <= anchor + 3 else None
            is_first_name = (
                own and at < anchor and " " not in own.full and own.full.isascii() and not names_a_body(text)
            )
            if own and name and (is_first_name or _is_same_name(own.full, name.full)):
                aside = text.partition("(")[2].rstrip(").）")
                text = own.affiliation or (aside if names.is_latin(aside) and not names.is_person(aside) else "")
            elif (
                name
                and at == anchor
                and len(text) < 5
                and not (names.is_latin(text) or is_title(text) or names_a_body(text))
            ):
                text = ""  # the name again, in another script
            if text:
                phrases.append(Phrase(text, line, is_apart=is_apart))
                is_apart = False
    return phrases


def _is_unspaced_name(phrases: Sequence[Phrase]) -> bool:
    """A Chinese or Korean name is in no list, but stands just before the title."""
    return (
        len(phrases) > 1
        and bool(names.UNSPACED_NAME.fullmatch(phrases[0].text))
        and is_title(phrases[1].text)
        and not names_a_body(phrases[0].text)
    )


def _is_same_name(text: str, name: str) -> bool:
    """Not "Lee Consulting" under Kim Lee."""
    return text == name or (names.same_person(text, name) and names.could_be_person(text))


def _logos(lines: Sequence[str], brands: Sequence[str]) -> Iterator[Phrase]:
    """A logo's description, where it spells out the sender's domain."""
    for line in lines:
        for text in _LOGO.findall(line):
            is_name = not text.islower() and "." not in text[:-1] and len(text.split()) < 5
            if is_name and repeats_brand(text, brands) and _NOT_A_LOGO.isdisjoint(words_of(text)):
                yield Phrase(text, line, is_logo=True)


def _details(block: Sequence[str], email: str, name: str, region: HomeRegion) -> list[Claim]:
    """The phones, postal address and links in a few lines."""
    locale = Locale(text := with_numbers_unwrapped("\n".join(block)), [email], region)
    block = text.split("\n")
    brands = brands_of(host_of(email))
    facts: list[Claim] = []
    for above, line in zip(["", *block], block, strict=False):
        facts += (fact for fact in read_phones(line, locale, above) if not _is_anothers_number(line, email, name))
        facts += read_links(line, brands, any_site=True)
    facts += [
        Claim(Field.ADDRESS, address, line=block[at], rule="postal_address") for address, at in postal_addresses(block)
    ][:1]
    return facts


def _is_anothers_number(line: str, email: str, name: str) -> bool:
    """As in "Secretary: …", "call my assistant at …" or "On site: Jo Park, …"."""
    number = NUMBER.search(line)
    lead = line[: number.start()] if number else ""
    label, _, rest = lead.partition(":")
    if _OTHERS_LINE.search(lead) or (name and not is_role(email) and _SERVICE_DESK.search(lead)):
        return True
    called = _CALLED.search(lead)
    other = read_name(called[1] if called else (rest or label).partition(",")[0].strip())
    if not other or not (called or names.is_person(other.full)) or is_place(other.full):
        return False
    is_ours = names.same_person(other.full, name) or names.spells(email, other.full)
    return not is_ours and not repeats_brand(other.full, brands_of(host_of(email)))
