"""HTML to lines of text, as a mail program would write them: quotes after "> ", link targets in angle brackets."""

import re
from collections.abc import Iterator
from operator import itemgetter
from urllib.parse import unquote

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode
from stringzilla import contains, count

from gmail_ingest.base.text import holds_any
from gmail_ingest.mail.limits import HTML_MANY_TAGS, HTML_PIECE_CHARACTERS, HTML_PIECE_TAGS, MAX_NESTING

# Marks that stand in for elements until the lines are cut. All count as white space, so none outlasts that.
_EDGE, _BREAK, _CELL, _QUOTE, _UNQUOTE = "\x1c", "\x1d", "\x1e", "\x1f", "\x1f\x1f"

_BLOCKS = "p div li ul ol dl dt dd h1 h2 h3 h4 h5 h6 pre center address section header footer article form"
_MARKS_AROUND = dict.fromkeys(_BLOCKS.split(), (_EDGE, _EDGE)) | {
    "br": (_BREAK, ""),
    "hr": (f"{_EDGE}{_BREAK}{_BREAK}", ""),
    "table": ("", _EDGE),
    "tr": (_EDGE, ""),
    "td": (_CELL, ""),
    "th": (_CELL, ""),
    "blockquote": (f"{_EDGE}{_QUOTE}{_EDGE}", f"{_EDGE}{_UNQUOTE}{_EDGE}"),
}
_PARAGRAPHS = frozenset({"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "pre", "table", "blockquote"})
_HIDING_STYLE = re.compile(
    r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|(?:opacity|max-height)\s*:\s*0(?:px)?\s*(?:[;!]|$)"
)
_HIDING_CLASS = re.compile(r"(?i)(?:^|\s)(?:mcn)?(?:preheader|preview)(?:[-_]?text)?(?:\s|$)")
_NO_MARGIN = re.compile(r"(?i)margin(?:-bottom)?\s*:\s*0[a-z]*\s*(?:;|$)|^Mso")
_LONG_LINE = 100
_UNSEEN = ["style", "script", "title", "xml", "svg", "math", "iframe", "noembed"]

_NETWORKS = "linkedin|twitter|x|facebook|instagram|github|youtube|bsky|threads|tiktok|xing"
_CONTACT_LINK = re.compile(rf"(?i)\s*+((?:mailto:|tel:|https?://(?:\w{{2,6}}+\.)?(?:{_NETWORKS})\.)[^?]{{1,900}})")
_DESCRIPTION = re.compile(r"(?!(?i:image|logo|icon|spacer)$)[^<>\[\]]{2,60}")
_FAX_ICON = re.compile(r"(?i)(?<![a-z])fax[\w-]*\.(?:png|gif|svg|jpg)$")
_SHOWN_NUMBER = re.compile(r"\d{3}")

# The parser copies each unclosed <font size=1> into every later paragraph, in cubic time, and styles give no text.
_STYLING = re.compile(r"<(?=[fsbiuecntFSBIUECNT])(?i:font|strong|b|i|u|em|s|small|big|code|nobr|strike|tt)[\s/]")
_FEW_TAGS = 400  # too few for that to matter
_PIECE = re.compile(rf"(?><?[^<]*+){{1,{HTML_PIECE_TAGS}}}+")
_SHORT_PIECE = re.compile(rf"(?><?[^<]*+){{1,{HTML_PIECE_TAGS // 10}}}+")
_ATTRIBUTE = r"""(?>[\s/]*+[^\s/>][^\s/>=]*+(?>\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+)"""
_FIRST_ATTRIBUTES = re.compile(rf"(<[a-zA-Z][^\s/>]*+{_ATTRIBUTE}{{0,50}}+){_ATTRIBUTE}*+")
_ROOT_TAG = re.compile(r"<(?i:body|html)\b[^<>]*+")  # Each one adds its attributes to the first.
_INLINE_IMAGE = re.compile(r";base64,[A-Za-z0-9+/=\r\n]++")  # A cut would turn the rest of it into text.
_TABLE_PART = re.compile(r"<[tT](?i:(able)|[rdh])\b")
_EMPTY_TITLE = re.compile(r"<title ?/>")  # It would hide all that follows.
_NO_CHARACTER = re.compile(r"&#\d{10,};?")
_EDGES = re.compile(f"{_EDGE}[{_EDGE}{_CELL} \t\r\n]*+")
_TALL_CELL = re.compile(f"({_BREAK}[^{_BREAK}{_CELL}]++){_CELL}")  # Its last line does not go on in the next cell.
_JOINER = re.compile("\u200c(?![\u0600-\u0dff])")  # Padding, except in the scripts that spell with it.


def html_to_text(html: str, *, for_display: bool = False) -> str:
    """For display, what is hidden is left out, and a blank line ends each paragraph."""
    lines: list[str] = []
    html = _NO_CHARACTER.sub("", html) if contains(html, "&#") else html
    html = _EMPTY_TITLE.sub("", html) if holds_any(html, ("<title/", "<title /")) else html
    for piece in _pieces(html):
        marked = _marked(piece, for_display)
        depth = 0
        for block in _EDGES.split(_JOINER.sub("", marked) if "\u200c" in marked else marked):
            if not (block := block.strip(f" \t\r\n{_CELL}")):
                continue
            if block in (_QUOTE, _UNQUOTE):
                depth = max(depth + (1 if block == _QUOTE else -1), 0)
                continue
            if _CELL in block and _BREAK in block:
                block = _TALL_CELL.sub(f"\\1{_BREAK}{_BREAK}", block)
            for line in block.removesuffix(_BREAK).split(_BREAK):
                if _CELL in line:
                    line = " | ".join(filter(str.strip, line.split(_CELL)))
                line = " ".join(line.split())
                if line or (lines and lines[-1]):
                    lines.append(f"> {line}" if depth else line)
            if for_display and lines and len(lines[-1]) > _LONG_LINE:
                lines.append("")  # A block of running text is a paragraph, whatever its tag.
    return "\n".join(lines)


def _pieces(html: str) -> Iterator[str]:
    """The parser is quadratic in depth and in a tag's attributes. A quote or table goes on in the next piece."""
    tags = count(html, "<")
    if tags > _FEW_TAGS:
        html = _STYLING.sub("<wbr ", html)
    if tags <= HTML_PIECE_TAGS and len(html) <= HTML_PIECE_CHARACTERS:
        yield _with_table(html)
        return
    html = _FIRST_ATTRIBUTES.sub(itemgetter(1), _ROOT_TAG.sub("<wbr", _INLINE_IMAGE.sub("", html)))
    pieces = _SHORT_PIECE if tags > HTML_MANY_TAGS else _PIECE
    start = quotes = 0
    while (found := pieces.match(html, start, start + HTML_PIECE_CHARACTERS)) and (piece := found[0]):
        if len(piece) == HTML_PIECE_CHARACTERS and (last_tag := piece.rfind("<")) > 0:
            piece = piece[:last_tag]
        yield "<blockquote>" * min(quotes, MAX_NESTING) + _with_table(piece)
        quotes = max(quotes + piece.lower().count("<blockquote") - piece.lower().count("</blockquote"), 0)
        start += len(piece)


def _with_table(html: str) -> str:
    """The parser would run rows and cells together outside a table."""
    first = _TABLE_PART.search(html)
    return f"{html[: first.start()]}<table>{html[first.start() :]}" if first and not first[1] else html


def _marked(html: str, for_display: bool) -> str:
    """The text, with marks where elements begin and end."""
    page = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    page.strip_tags(_UNSEEN)
    if (body := page.body) is None:
        return ""
    if for_display:
        for hidden in reversed([node for node in body.css("[style],[class],[hidden]") if _is_hidden(node)]):
            if hidden.tag != "body":
                hidden.decompose(recursive=False)
    preformatted: set[int] = set()
    for element in body.traverse():
        if marks := _MARKS_AROUND.get(tag := element.tag or ""):
            before, after = marks
            if for_display and tag in _PARAGRAPHS and not _is_a_line(element):
                after += f"{_BREAK}{_EDGE}"
            if before:
                element.insert_before(before)
            if after:
                element.insert_after(after)
            if tag == "pre" and element.mem_id not in preformatted:
                preformatted |= _keep_line_ends(element)
        elif tag == "a":
            if link := _CONTACT_LINK.match(element.attrs.get("href") or ""):
                _show_link(element, link[1])
        elif tag == "img" and _DESCRIPTION.fullmatch(description := _description(element)):
            element.insert_before(f" [image: {description}] ")
    return body.text()


def _description(image: LexborNode) -> str:
    """An icon's file name may be all that tells a fax from a phone."""
    attributes = image.attrs
    return attributes.get("alt") or ("fax" if _FAX_ICON.search((attributes.get("src") or "")[-30:]) else "")


def _is_hidden(element: LexborNode) -> bool:
    style, classes = element.attrs.get("style") or "", element.attrs.get("class") or ""
    return "hidden" in element.attrs or bool(_HIDING_STYLE.search(style) or _HIDING_CLASS.search(classes))


def _is_a_line(element: LexborNode) -> bool:
    """Outlook makes a paragraph without margins of every line."""
    return element.tag == "p" and any(_NO_MARGIN.search(element.attrs.get(name) or "") for name in ("style", "class"))


def _keep_line_ends(block: LexborNode) -> set[int]:
    """Returns the elements that it covered, so that nested blocks are gone through once."""
    for node in list(block.traverse(include_text=True)):
        if "\n" in (text := node.text_content or ""):
            node.replace_with(text.replace("\n", _BREAK))
    return {element.mem_id for element in block.traverse()}


def _show_link(anchor: LexborNode, link: str) -> None:
    target = "".join(filter(str.isprintable, unquote(link))).replace("<", " ").replace(">", " ").strip()
    scheme, _, rest = target.lower().partition(":")
    shown = anchor.text().lower() if scheme in ("mailto", "tel") else ""
    # People edit the number they show and forget the one behind it.
    if not ((scheme == "mailto" and rest in shown) or (scheme == "tel" and _SHOWN_NUMBER.search(shown))):
        anchor.insert_after(f" <{target}>")
