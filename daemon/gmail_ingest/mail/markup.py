"""HTML to lines of text, as a mail program would write them: quotes after "> ", link targets in angle brackets.

Tree builders take quadratic time on deep nesting, and lines need no tree. Every pattern here is linear.
"""

import re
from html import unescape
from urllib.parse import unquote

# Marks that stand in for tags until the lines are cut.
_EDGE, _BREAK, _QUOTE, _UNQUOTE, _CELL = "\x01", "\x02", "\x03", "\x04", "\x05"
_MARKS = re.compile("[\x01-\x05]")

_REST = r"""(?:[^<>"]++|"[^"<]{0,2000}+"|")*+>"""
_UNSEEN = re.compile(
    r"<(?:!--(?!>)(?:[^-]++|-(?!->))*+(?:-->)?|(style|script|title|xml)\b(?:[^<]++|<(?!/\1|body))*+)", re.IGNORECASE
)
_PREFORMATTED = re.compile(r"<pre\b(?:[^<]++|<(?!/pre))*+", re.IGNORECASE)
_LINK = re.compile(
    r"""<a(?:rea)?\s[^<>]{0,1000}?href\s?=\s?["']?\s?"""
    r"((?:mailto:|tel:|&#|https?://(?:\w{2,6}\.)?(?:linkedin|twitter|x|facebook|instagram|github|youtube|bsky|threads|"
    r"""tiktok|xing)\.)[^"<>\s]{1,900}+)[^<>]*+>((?:[^<]++|<(?!/?a\b|/?t[dr]\b))*+)""",
    re.IGNORECASE,
)
_TAG = re.compile(rf"<(/?[A-Za-z][\w:]*+|[!?]){_REST}")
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
_MARK_OF |= {tag.upper(): mark for tag, mark in _MARK_OF.items()} | {
    tag.title(): mark for tag, mark in _MARK_OF.items()
}
_LOGO = re.compile(r'<img\s[^<>]{0,1000}?\balt="(?!(?:image|logo|icon|spacer)")([^"<>\[\]]{2,60})"', re.IGNORECASE)
_SHOWN_NUMBER = re.compile(r"\d{3}")
_LONG_NUMBER = re.compile(r"&#\d{10,}")  # int() refuses thousands of digits


def html_to_text(html: str) -> str:
    html = _UNSEEN.sub("", _MARKS.sub("", html))
    html = _PREFORMATTED.sub(lambda block: block[0].replace("\n", "<br>"), html)
    pieces = _TAG.split(_LOGO.sub(r" [image: \1] <img ", _LINK.sub(_show_link, html)))
    pieces[1::2] = [_MARK_OF.get(tag, "") for tag in pieces[1::2]]
    lines: list[str] = []
    depth = 0
    for block in "".join(pieces).split(_EDGE):
        if block == _QUOTE:
            depth += 1
        elif block == _UNQUOTE:
            depth = max(depth - 1, 0)
        elif block := block.strip(" \t\r\n\x05"):
            for line in block.removesuffix(_BREAK).split(_BREAK):
                if "&" in line:
                    line = _unescape(line)
                if _CELL in line:
                    line = " | ".join(filter(str.strip, line.split(_CELL)))
                line = " ".join(line.split())
                if line or (lines and lines[-1]):
                    lines.append(f"> {line}" if depth else line)
    return "\n".join(lines)


def _unescape(text: str) -> str:
    return unescape(_LONG_NUMBER.sub("", text))


def _show_link(link: re.Match[str]) -> str:
    target = unquote(_unescape(link[1]).partition("?")[0].rstrip("'")).replace("<", " ").replace(">", " ").strip()
    target = _MARKS.sub("", target.replace("\0", ""))
    scheme, _, rest = target.lower().partition(":")
    shown = _unescape(_TAG.sub("", link[2])).lower()
    # People edit the number they show and forget the one behind it.
    if (scheme == "mailto" and rest in shown) or (scheme == "tel" and _SHOWN_NUMBER.search(shown)):
        return link[2]
    return f"{link[2]} &lt;{target}&gt;"
