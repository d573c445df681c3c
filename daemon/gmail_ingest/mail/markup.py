"""HTML to lines of text, as a mail program would write them: quotes after "> ", link targets in angle brackets.

Tree builders take quadratic time on deep nesting, and lines need no tree. Every pattern here is linear, and begins
with a literal so that the search can skip ahead.
"""

import re
from html import unescape
from urllib.parse import unquote

# Marks that stand in for tags until the lines are cut.
_MARKS = _EDGE, _BREAK, _QUOTE, _UNQUOTE, _CELL = "\x01", "\x02", "\x03", "\x04", "\x05"

_UNSEEN = "|".join(rf"{tag}\b(?:[^<]++|<(?!/{tag}|body))*+" for tag in ("style", "script", "title", "xml"))
_TAG = re.compile(
    rf"<(?:!--(?!>)(?:[^-]++|-(?!->))*+(?:-->)?|(?=[sStTxX])(?i:{_UNSEEN})|(/?[A-Za-z][A-Za-z0-9:]*+|[!?])[^>]*+>?)"
)
_PREFORMATTED = re.compile(r"<pre\b(?:[^<]++|<(?!/pre))*+", re.IGNORECASE)
_NETWORKS = "linkedin|twitter|x|facebook|instagram|github|youtube|bsky|threads|tiktok|xing"
_LINK = re.compile(
    rf"""href\s?=\s?["']?\s?((?i:mailto:|tel:|&#|https?://(?:\w{{2,6}}\.)?(?:{_NETWORKS})\.)[^"<>\s]{{1,900}}+)"""
    r"[^<>]*+(?:>((?:[^<]++|<(?!/?[aA]\b|/?[tT][dDrR]\b))*+))?"
)
_DESCRIPTION = re.compile(r'alt="(?!(?i:image|logo|icon|spacer)")([^"<>\[\]]{2,60})"[^<>]*+>?')
_SHOWN_NUMBER = re.compile(r"\d{3}")
_LONG_NUMBER = re.compile(r"&#\d{10,}")  # int() refuses thousands of digits

_BLOCKS = "p div tr li ul ol dl dt dd table h1 h2 h3 h4 h5 h6 pre center address section header footer article form"
_MARK_OF = {f"{slash}{tag}": _EDGE for tag in _BLOCKS.split() for slash in ("", "/")} | {
    "br": _BREAK,
    "/br": _BREAK,
    "hr": f"{_EDGE}{_BREAK}{_BREAK}",
    "td": _CELL,
    "th": _CELL,
    "blockquote": f"{_EDGE}{_QUOTE}{_EDGE}",
    "/blockquote": f"{_EDGE}{_UNQUOTE}{_EDGE}",
}
_MARK_OF |= {spell(tag): mark for tag, mark in _MARK_OF.items() for spell in (str.upper, str.title)}


def html_to_text(html: str) -> str:
    lines: list[str] = []
    depth = 0
    for block in _marked(html).split(_EDGE):
        if not (block := block.strip(" \t\r\n\x05")):
            continue
        if block in (_QUOTE, _UNQUOTE):
            depth = max(depth + (1 if block == _QUOTE else -1), 0)
            continue
        for line in block.removesuffix(_BREAK).split(_BREAK):
            if _CELL in line:
                line = " | ".join(filter(str.strip, line.split(_CELL)))
            line = " ".join(line.split())
            if line or (lines and lines[-1]):
                lines.append(f"> {line}" if depth else line)
    return "\n".join(lines)


def _marked(html: str) -> str:
    """The text, with marks where tags were. No entity decodes to a mark."""
    for mark in filter(html.__contains__, _MARKS):
        html = html.replace(mark, "")
    if "<pre" in html or "<PRE" in html:
        html = _PREFORMATTED.sub(lambda block: block[0].replace("\n", "<br>"), html)
    html = _LINK.sub(_show_link, html.replace("HREF", "href"))
    pieces = _TAG.split(_DESCRIPTION.sub(lambda image: f"> [image: {image[1]}] ", html))
    pieces[1::2] = [_MARK_OF.get(tag, "") for tag in pieces[1::2]]
    return _unescape("".join(pieces))


def _unescape(text: str) -> str:
    return unescape(_LONG_NUMBER.sub("", text.replace("&nbsp;", "\xa0").replace("&zwnj;", "")))


def _show_link(link: re.Match[str]) -> str:
    if link[2] is None:
        return link[0]
    target = unquote(_unescape(link[1]).partition("?")[0].rstrip("'"))
    target = "".join(filter(str.isprintable, target)).replace("<", " ").replace(">", " ").strip()
    scheme, _, rest = target.lower().partition(":")
    shown = _unescape("".join(_TAG.split(link[2])[::2])).lower() if scheme in ("mailto", "tel") else ""
    # People edit the number they show and forget the one behind it.
    if (scheme == "mailto" and rest in shown) or (scheme == "tel" and _SHOWN_NUMBER.search(shown)):
        return link[0]
    return f"{link[0]} &lt;{target}&gt;"
