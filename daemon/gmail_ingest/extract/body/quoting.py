"""Which lines of a body its author wrote, and the message that it forwards."""

import re
from typing import NamedTuple

from gmail_ingest.extract.lexicon.words import read_toml
from gmail_ingest.mail.mime.addresses import NamedAddress, find_addresses

_WORDS = {key: "|".join(words) for key, words in read_toml("quote_headers").items()}
_FROM, _SUBJECT, _TO, _OTHER = (_WORDS[key] for key in ("from", "subject", "to", "other"))
_OTHER += f"|{_WORDS['sent']}"
_COLON = r"\*? ?[:：]"
_ANY_HEADER = rf"[ \t*]{{0,40}}+(?:{_SUBJECT}|{_TO}|{_OTHER}){_COLON}"
_DATE = r"\d{1,4}[/.-]\d\d?[/.-]\d{2,4},? \d\d?:\d\d"
_HISTORY = re.compile(
    r"\n[ \t*]{0,40}+(?![>\n])(?=[-_=‐OF]|[^:：\n]{0,45}+[:：])"  # This much lets the search skip most lines.
    rf"(?:[-_=‐]{{0,40}}+ ?(?i:(?P<forward>{_WORDS['forward']})|{_WORDS['reply']})(?:[ :]*+[-_=‐\n]|(?<=by) )"
    rf"|(?P<from>{_FROM}){_COLON}(?=(?:[^\n]{{0,400}}+\n){{1,4}}?{_ANY_HEADER}|[^\n]{{0,120}}{_DATE})"
    r"|(?P<notes>To:[ \t](?=(?:[^\n]{0,400}+\n){1,12}?[ \t]{0,40}+(?:cc|Subject):)))"
)
_ATTRIBUTION = re.compile(rf"(?:{_WORDS['wrote']}) ?[:：]$")
_FORWARD_SUBJECT = re.compile(rf"\W*(?:\[[^\]]*\]\s*)*(?:{_WORDS['forward_subject']})\s?[:：]", re.IGNORECASE)
_HEADER = re.compile(rf"[ \t*]*(?:(?P<sender>{_FROM})|(?P<subject>{_SUBJECT})|(?P<to>{_TO})|{_OTHER}){_COLON}[*| \t]*")
_ONLY_IN_MAIL = re.compile(rf"\n[ \t*]{{0,40}}+(?:{_SUBJECT}|{_WORDS['sent']}|[Cc][Cc]){_COLON}")
_NOTES_DATE = re.compile(_DATE)
_LIST_WORDS = "mailing list|[Uu]nsubscribe|sponsored by|To (?:contribute|post|submit)"
_LIST_FOOTER = re.compile(
    rf"\n(?:[_=-]{{20,}}+ *\n(?=(?:[^\n]{{0,200}}+\n)?[^\n]{{0,200}}(?:{_LIST_WORDS}))"
    r"|-- ?\n(?=[^\n]{0,200}+\n[^\n]{0,200}/listinfo/)|You received this message because|To unsubscribe)"
)
_END_OF_FORWARD = re.compile(r"\n-{2,30} ?End (?:of )?[Ff]orwarded [Mm]essage ?-*")
_SIGNATURE_BELOW_QUOTE = re.compile(r"\n(?=-- ?\n)")
_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)
_NAME_END = re.compile(r"\s*(?:[<\[]|\(?mailto:|\(?$)")
_ON_BEHALF = re.compile(r".* (?:on behalf of|im auftrag von|de la part de|en nombre de) ", re.IGNORECASE)


class Forward(NamedTuple):
    author: NamedAddress
    line: str
    subject: str
    recipients: set[str]
    text: str


class Body(NamedTuple):
    lines: list[str]  # the author's own, stripped; a quotation is one line ">"
    forward: Forward | None
    has_list_footer: bool


def divide(text: str, subject: str) -> Body:
    text = f"\n{text}\n"
    history = next((found for found in _HISTORY.finditer(text) if not _is_a_journey(text, found)), None)
    end = history.start() if history else len(text)
    if history and history["notes"]:
        end = _start_of_notes_header(text, end)
    footer = _LIST_FOOTER.search(text, 0, end)
    lines, is_whole = _own_lines(text[1 : footer.start() if footer else end])
    forward = None
    if history and is_whole and (history["forward"] or is_forward(subject)):
        forwarded, *below = _END_OF_FORWARD.split(text[end + 1 :], 1)
        if not below and forwarded.partition("\n")[2].lstrip().startswith(">"):
            forwarded, *below = _SIGNATURE_BELOW_QUOTE.split(forwarded, 1)
        forward = read_forward(forwarded)
        lines += [">", *_own_lines(below[0])[0]] if below else []
    elif is_forward(subject) and (quote := text.find("\n>")) >= 0:  # Apple Mail quotes what it forwards.
        inner = _QUOTE_MARK.sub("", text[quote:])
        if (quoted := _HISTORY.search(inner, 0, 2000)) and not inner[: quoted.start()].strip():
            forward = read_forward(inner.lstrip())
    return Body(lines, forward, footer is not None)


def quotes_a_message(text: str) -> bool:
    return bool(_HISTORY.search(f"\n{text}\n")) or ">" in _own_lines(text)[0]


def _is_a_journey(text: str, start: re.Match[str]) -> bool:
    """As in "From: Chicago", "To: Portland". A quoted header has an address, a subject or a time of sending."""
    if not start["from"]:
        return False
    block = "\n".join(text[start.end() : start.end() + 1500].split("\n", 9)[:9])
    labelled = "\n".join(line for at, line in enumerate(block.split("\n")) if at < 2 or _HEADER.match(line))
    return "@" not in labelled and not _ONLY_IN_MAIL.search(block) and not _NOTES_DATE.search(block.partition("\n")[0])


def is_forward(subject: str) -> bool:
    return bool(_FORWARD_SUBJECT.match(subject[:200]))


def _start_of_notes_header(text: str, to_line: int) -> int:
    """Lotus Notes puts the author and the date, unlabelled, above To."""
    window = max(to_line - 300, 0)
    dates = list(_NOTES_DATE.finditer(text, window, to_line))
    if not dates:
        return to_line
    start = max(text.rfind("\n", 0, dates[-1].start()), 0)
    return start if text[start : dates[-1].start()].strip() else max(text.rfind("\n", 0, start), 0)


def _own_lines(text: str) -> tuple[list[str], bool]:
    """Also whether they run to the end, and not just to a quotation that has no marks."""
    lines: list[str] = []
    introduced = False
    for line in map(str.strip, text.split("\n")):
        if not line:
            if lines and lines[-1]:
                lines.append(line)
        elif line[0] == ">":
            introduced = False
            if not lines or lines[-1] != ">":
                lines.append(">")
        elif introduced:
            return lines, False
        elif line[-1] in ":：" and _is_attribution(line, lines[-1] if lines else ""):
            introduced = True
            if lines and lines[-1].startswith(("On ", "Am ", "Le ", "El ")):
                lines.pop()
            lines.append(">")
        else:
            lines.append(line)
    return lines, True


def _is_attribution(line: str, above: str) -> bool:
    both = f"{above[-200:]} {line[-200:]}"
    return bool(_ATTRIBUTION.search(line[-200:]) and ("@" in both or re.search(r"\d", both))) or line.endswith(">:")


def read_forward(text: str) -> Forward | None:
    first, _, rest = text.partition("\n")
    if rest.lstrip().startswith(">"):
        text = f"{first}\n{_QUOTE_MARK.sub('', rest)}"
    lines = text.split("\n", 30)
    fields = {"sender": "", "subject": "", "to": ""}
    unlabelled: list[str] = []
    current, end = None, 0
    for at, line in enumerate(lines[:30]):
        if header := _HEADER.match(line):
            current, end = header.lastgroup or "other", at + 1
            fields[current] = f"{fields.get(current, '')} {line[header.end() :][:2000]}"
        elif not end:
            unlabelled.append(line[:300])
        elif not line.strip():
            current = None
        elif current == "to" or (current == "sender" and "@" not in fields["sender"]):
            fields[current] += f" {line[:2000]}"
        elif fields["subject"] or at > end + 2:
            break
    source = fields["sender"] or next((line for line in unlabelled[:7] if any(find_addresses(line))), "")
    if not end:
        return None
    author = _read_author(source.strip())
    recipients = {found.email for found in find_addresses(fields["to"])}
    return Forward(author, source.strip(), fields["subject"].strip(), recipients, "\n".join(lines[end:]))


def _read_author(line: str) -> NamedAddress:
    """Without an address the author is no contact, but what they forwarded may have one."""
    line = _ON_BEHALF.sub("", line[:400])
    found = next(find_addresses(line), None)
    if found is None:
        return NamedAddress("", "")
    before = line[: found.start]
    end = _NAME_END.search(before)
    return NamedAddress(found.email, before[: end.start() if end else None].strip(" *\"'"))
