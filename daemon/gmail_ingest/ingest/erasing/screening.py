"""What becomes of a message, and of claims, that hold an erased person. The same for stored mail and later mail."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from gmail_ingest.base.sources import Source
from gmail_ingest.contacts.claims import NUMBERS, ORGANIZATION, REPLY_TO, Claim, Field, is_authorship
from gmail_ingest.contacts.erasure_marks import Marks
from gmail_ingest.contacts.hashing import address_hash
from gmail_ingest.extract.headers.mailboxes import is_role
from gmail_ingest.ingest.erasing import blanked_mail
from gmail_ingest.ingest.erasing.blanker import BLANK, Blanker, is_shared_mailbox
from gmail_ingest.ingest.erasing.clues import Clues
from gmail_ingest.ingest.erasing.finder import Finder, Kind, finder_for
from gmail_ingest.ingest.erasing.findings import NOBODY, Bystanders, Finding, Heading, Screened
from gmail_ingest.ingest.workers.jobs import Parsed, pack, unpack
from gmail_ingest.mail.mime.charsets import decode
from gmail_ingest.mail.mime.reader import Mail
from gmail_ingest.mail.problems import Reason

KILLS_PARSERS = (Reason.PARSER_CRASHED, Reason.PARSER_TIMEOUT, Reason.CRASHED_DAEMON)

_PAST_A_LIMIT = (Reason.HEADERS_TOO_LARGE, Reason.TOO_MANY_PARTS, Reason.TOO_DEEPLY_NESTED)  # and would be again
_NEVER_BLANKED = (Field.EMAIL, Field.KIND)


def screen_reading(
    parsed: Parsed, raw: bytes, source: Source, people: tuple[Marks, ...], mail: Mail | None = None
) -> Parsed:
    """A message that has just been read, as it may be stored. `mail` spares reading it once more."""
    finder, said_of = finder_for(people), parsed.claims or {}
    theirs = {key for key, said in said_of.items() if finder.owners(key) or _is_under_a_new_address(finder, key, said)}
    authors = [key for key, said in said_of.items() if _wrote(said, source, parsed.sender_name or "")]
    bystanders = NOBODY
    for key, said in said_of.items():
        if key not in theirs:
            bystanders = bystanders.joined(bystander_in(finder, key, said))
    if parsed.packed and not mail:
        raw = unpack(parsed.packed)  # Somebody else may have been blanked in it.
    found = screen_message(
        finder,
        Heading(parsed.sender, parsed.sender_name, parsed.subject, parsed.publication),
        raw,
        bystanders,
        is_newsletter=source is Source.NEWSLETTER,
        authors=authors,
        mail=mail,
        as_bytes=parsed.problem is not None and parsed.problem.reason in KILLS_PARSERS,
        with_attachments=parsed.problem is not None,
        rewrite=parsed.packed is not None,
    )
    if any(key in theirs and not finder.owners(key) for key in authors):
        found = Screened(Finding.OWN, Heading())
    parsed = replace(parsed, erasures=len(people))
    if parsed.claims:
        is_own = found.finding is Finding.OWN
        parsed.claims = {
            key: [claim._replace(line="") if is_own else claim for claim in screen_claims(finder, key, said)]
            for key, said in said_of.items()
            if key not in theirs
        }
    if found.finding in (Finding.OWN, Finding.MENTION):
        parsed.sender, parsed.sender_name, parsed.subject, parsed.publication = found.heading
        parsed.packed, parsed.is_blanked = found.packed, True
    return parsed


def screen_message(
    finder: Finder,
    heading: Heading,
    raw: bytes | None,
    bystanders: Bystanders,
    *,
    is_newsletter: bool,
    authors: Iterable[str] = (),
    mail: Mail | None = None,
    as_bytes: bool = False,
    with_attachments: bool = True,
    rewrite: bool = False,
    clues: Clues | None = None,
) -> Screened:
    sender = heading.sender or ""
    owners = [(email, person) for email in (sender, *authors) for person in finder.owners(email)]
    # A newsletter is no personal mail, whichever of its publisher's mailboxes it comes from.
    if any(not (is_newsletter and is_shared_mailbox(email, person)) for email, person in owners):
        return Screened(Finding.OWN, Heading())
    from_line = f"{heading.sender_name or ''} <{sender}>"
    texts = [from_line, heading.subject or "", heading.publication or ""]
    as_bytes = as_bytes or bool(mail and mail.damage and mail.damage.reason in _PAST_A_LIMIT)
    root = mail.root if mail and not mail.damage else blanked_mail.read_tree(raw) if raw and not as_bytes else None
    if root and clues:
        plain = [*texts, *blanked_mail.texts_in(root, with_html=False)]
        if not (clues.are_in("\n".join(plain)) or any(map(clues.are_in_html, blanked_mail.sources_in(root)))):
            return Screened(Finding.NOBODY, heading, has_unread_files=blanked_mail.UNREAD_FILE in plain)
    if root:
        texts += blanked_mail.texts_in(root, mail.text if mail else None, with_attachments=with_attachments)
        for source in blanked_mail.sources_in(root, with_attachments=with_attachments):
            texts += (hit.value for hit in finder.addresses(source, is_markup=True) if hit.kind is Kind.ADDRESS)
    elif raw:
        texts.append(decode(raw))
    blanker = Blanker(finder, texts, sender, bystanders)
    if not blanker.finds_somebody:
        finding = Finding.NAMESAKE if blanker.spares_a_namesake else Finding.NOBODY
        return Screened(finding, heading, has_unread_files=blanked_mail.UNREAD_FILE in texts)
    name, subject = blanker.blank(from_line).rpartition(" <")[0] or None, blanker.blank(heading.subject or "") or None
    publication = heading.publication
    if publication and finder.owners(publication):
        publication = _stand_in(publication)
    elif publication and "@" not in publication:
        publication = blanker.blank(publication)
    from_instead = None
    if finder.owners(sender):
        sender = _stand_in(sender)
        from_instead = '"' + (name or "").replace('"', "") + f'" <{sender}>'
    packed = pack(blanked_mail.rewritten(root, raw, blanker.blank, from_instead)) if rewrite and root and raw else None
    return Screened(Finding.MENTION, Heading(sender or None, name, subject, publication), packed)


def screen_claims(finder: Finder, key: str, said: Sequence[Claim]) -> list[Claim]:
    """What a message says of somebody else. A value that is the erased person's goes, and lines are blanked."""
    texts = [text for claim in said for text in (claim.line, claim.value)]
    if not finder.hits(joined := "\n|\n".join(dict.fromkeys(texts))) and BLANK not in joined:
        return list(said)
    blanker = Blanker(finder, texts, key, bystander_in(finder, key, said))
    return [
        claim._replace(line=blanker.blank(claim.line))
        for claim in said
        if claim.field in _NEVER_BLANKED or BLANK not in blanker.blank(claim.value)
    ]


def bystander_in(finder: Finder, key: str, said: Sequence[Claim]) -> Bystanders:
    """Whether these claims make the address a namesake's, or give it a number that the erased person had too."""
    values: Mapping[str, list[str]] = {
        field: [claim.value for claim in said if claim.field == field] for field in (Field.NAME, Field.KIND, *NUMBERS)
    }
    hits = finder.hits("\n|\n".join(value for field in (Field.NAME, *NUMBERS) for value in values[field]))
    if not hits:
        return NOBODY
    is_person = ORGANIZATION not in values[Field.KIND] and not is_role(key)
    return Bystanders(
        frozenset(hit.value for hit in hits if hit.kind is Kind.PHONE),
        frozenset([key] if is_person and any(hit.kind is Kind.NAME for hit in hits) else []),
    )


def _is_under_a_new_address(finder: Finder, key: str, said: Sequence[Claim]) -> bool:
    names = (claim.value for claim in said if claim.field == Field.NAME)
    numbers = (claim.value for claim in said if claim.field in NUMBERS)
    return finder.is_under_a_new_address(key, names, numbers) and not is_role(key)


def _wrote(said: Sequence[Claim], source: Source, sender_name: str) -> bool:
    """Not a newsletter under another name, to which they only take the replies."""
    takes_replies = any(claim.field == Field.EMAIL and claim.place == REPLY_TO for claim in said)
    is_named = any(claim.field == Field.NAME and claim.value in sender_name for claim in said)
    if source is Source.NEWSLETTER and takes_replies and not is_named:
        return False
    return any(map(is_authorship, said))


def _stand_in(email: str) -> str:
    """Keeps a newsletter's issues together, and makes no contact."""
    return f"no-reply@erased-{address_hash(email) % 1_000_000}.invalid"
