"""Whether a text offers an address as a contact. Most others are for leaving a list, or are the reader's own."""

import re

from gmail_ingest.base.text import holds_any
from gmail_ingest.extract.body.lines import SENTENCE_END, is_prose
from gmail_ingest.extract.headers.mailboxes import is_placeholder
from gmail_ingest.extract.lexicon.words import WordList, words_of
from gmail_ingest.mail.mime.addresses import Found

_SUBSCRIPTION = WordList("subscription_words")

_HEADING = re.compile(
    r"(?:media|presse?)[ -]?(?:contacts?|inquiries|enquiries|kontakt)"
    r"|^[ *]*(?:contacts?|kontakt|contacto)(?: de prensa| presse)?[ *]*(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED_HEADER = re.compile(r"\n[> ]*(?:(?:From|To|Cc|Author|Sender|Return-Path):\s|On .*\d)[^\n]*$")
_QUOTED_TO = re.compile(r"To:(?:(?<=\nTo:)|(?<=[ap]m To:)) ?<?$")
_LEAVE = r"(?:unsub|remove|(?:delete|exclude|cancel|stop|off|baja)(?![a-z]| [a-z]{3})|opt.?out)"
# What goes on to say why one would write there: "Click <mailto:…> here to unsubscribe", "…?subject=Remove".
_PURPOSE = re.compile(
    r"(?i)[>\"]{0,2}(?!\n(?-i:[A-Z]))\s?(?:(?:click )?(?:here|hier|ici|aqu[ií]|qui),? )?"
    r"(?:to|for|para|pour|per|um|if|with|requesting|asking|and (?:put|type|write)) [^.|<\n]{3,50}"
)
_COMMAND_AFTER = re.compile(rf"(?i)(?:\?subject=|>?\swith [^.|<\n]{{0,25}}?\b)\W?{_LEAVE}")
_COMMAND_BEFORE = re.compile(
    rf"(?i)\b{_LEAVE}\w*(?:\W{{1,2}}(?:in|as) (?:the )?subject[^.@]{{0,30}}|(?: me| click here)?\W{{0,3}}<?mailto:)$"
)
_NO_CONTACT_BEFORE = re.compile(
    r"(?i)(?:(?:^|\n)\W{0,3}(?:dear|hello|hi|hallo|hola|bonjour|(?:sent to|mailed to|recipient|subscriber|account|"
    r"user ?name|login|skype|msn|mastodon|paypal|message-id|in-reply-to|references) ?:),? <?(?:mailto:)?"
    r"|(?:action|value)=\"(?:mailto:)?"  # markup that was sent as text
    r"|\w mailing list[ -]{1,3}(?:<|\[ ?)"
    r"|(?:address|e-?mail|name) like:?\s)$"
)
# The rest of the sentence must not say where to turn instead.
_WARNING = re.compile(
    r"\b(?:[Ss]cammers?|[Ii]mpersonat\w+|[Ss]poofed|[Ff]ake|[Ff]raudulent|[Bb]eware|posing as|pretending to)\b"
    r"(?:(?!report|forward|contact|send|write|call|tell|notify|know|only|real|\bus\b)[^.!?\n])*"
    r"\b(?:from|address|account|using|such as)[ ,:(<\"“]+$"
    r"|\bold (?:e-?mail )?address[ ,(<]+$"
)
_ON_A_NETWORK = re.compile(r" on (?:Mastodon|the [Ff]ediverse)")
_ANOTHER_PURPOSE = re.compile(r"(?i:question|comment|feedback|problem)|@|https?:|\n\W*[A-Z]")
_TOKEN_END = re.compile(r"[\s<(]")
_CUT_SHORT = re.compile(r":[~/]|:[\w-]+/|\.[a-z]\b(?!\.)")  # a shell's prompt, or a misprint: kim@acme.ac.u
_ACCOUNT_DETAILS = re.compile(r"(?:Subscription [Dd]etails|Your (?:[Pp]rofile|[Aa]ccount)).{0,100}\nE-?mail: $", re.S)
_GAP_BEFORE_ADDRESS = re.compile(r"(?:(?<=:)|(?<=\bto)|(?<=\bat)) ?\n\s*(?=(?:<?mailto:)?$)")
_ENDS_IN_A_GAP = re.compile(r"\n\s*+(?:<?mailto:)?$")  # a quick test for the above


def may_have_a_heading(text: str) -> bool:
    """A quick look that spares most letters the reading of their addresses."""
    return holds_any(text.lower(), ("contact", "kontakt", "quiries"))


def is_offered(text: str, found: Found, *, headed: bool) -> bool:
    """With `headed`, only under a heading such as "Media contact"."""
    before = text[max(found.start - 120, 0) : found.start]
    if headed and not _HEADING.search(text[max(found.start - 300, 0) : found.start]):
        return False
    if _ACCOUNT_DETAILS.search(before) or _NO_CONTACT_BEFORE.search(before, max(len(before) - 30, 0)):
        return False
    if _WARNING.search(before) or _ON_A_NETWORK.match(text, found.end):
        return False
    token = _TOKEN_END.split(before[::-1], 1)[0][::-1]
    if (
        is_placeholder(found.email)
        or token == "@"
        or ("/" in token and "http" in token)
        or _CUT_SHORT.match(text, found.end)
    ):
        return False
    is_quoted = _QUOTED_HEADER.search(f"\n{before}") or _QUOTED_TO.search(before)
    if is_quoted and not re.search(r"\b(?:at|to|email|contact) $", before):
        return False
    return not is_for_subscriptions(text, found)


def is_for_subscriptions(text: str, found: Found) -> bool:
    """By the words just before or after an address, or by how their sentence opens: "To unsubscribe, …"."""
    before = text[max(found.start - 200, 0) : found.start]
    before = _GAP_BEFORE_ADDRESS.sub(" ", before) if _ENDS_IN_A_GAP.search(before) else before
    may_command = "subject" in (near := before[-70:].lower()) or "mailto:" in near
    if _COMMAND_AFTER.match(text, found.end) or (may_command and _COMMAND_BEFORE.search(before[-70:])):
        return True
    if (purpose := _PURPOSE.match(text, found.end)) and _SUBSCRIPTION.occurs_in(words_of(purpose[0])[:6]):
        return True
    clause = SENTENCE_END.split(before.replace(":\n\n", ":\n"))[-1].rpartition("|")[2]
    is_instruction = clause.startswith(("To ", "If ")) and not _ANOTHER_PURPOSE.search(clause)
    condition, comma, _ = clause.partition(",")
    if is_instruction and _SUBSCRIPTION.occurs_in(words_of(condition) if comma else words_of(clause)[:9]):
        return True
    above, _, own_line = clause[-120:].rpartition("\n")
    if len(own_line) > 25 or not (is_prose(above.rpartition("\n")[2]) or above.endswith(":")):
        clause = own_line
    return _SUBSCRIPTION.occurs_in(words_of(clause[-120:])[-12:])
