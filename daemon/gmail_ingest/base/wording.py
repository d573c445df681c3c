"""Counts, times and outside text, as people are shown them."""


def printable(text: object) -> str:
    """On one line and without control characters, so that text from mail steers no terminal and forges no line."""
    if (shown := str(text)).isprintable():
        return shown
    return "".join(character if character.isprintable() else " " for character in shown)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def spoken(seconds: float) -> str:
    for unit, size, least in (("days", 86400, 2), ("h", 3600, 1), ("min", 60, 2)):
        if seconds >= size * least:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{round(seconds, 1):g} s"
