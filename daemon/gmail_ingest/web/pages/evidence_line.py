"""Finds the line that an evidence link names in a message's text."""

import re

_BETWEEN_WORDS = r"[\W_]{0,12}"  # The rules read a tidied line: its spacing and marks may differ from the text's.


def split_at_line(text: str, line: str) -> tuple[str, str, str]:
    """What comes before the line, the line, and what comes after. The first that is a whole line of the text wins."""
    if not (words := re.findall(r"[^\W_]+", line)):
        return text, "", ""
    spans = []
    for match in re.finditer(_BETWEEN_WORDS.join(map(re.escape, words)), text, re.IGNORECASE):
        start = text.rfind("\n", 0, match.start()) + 1
        end = len(text) if (newline := text.find("\n", match.end())) < 0 else newline
        if not re.search(r"[^\W_]", text[start : match.start()] + text[match.end() : end]):
            return text[:start], text[start:end], text[end:]
        spans.append(match.span())
        if len(spans) == 100:
            break
    start, end = spans[0] if spans else (len(text), len(text))
    return text[:start], text[start:end], text[end:]
