"""The posts in a mailing list's plain-text digest, as RFC 1153 lays them out."""

import re
from typing import NamedTuple

from stringzilla import contains

from gmail_ingest.extract.body.quoting import Forward, quotes_a_message, read_forward

_END_OF_CONTENTS = re.compile(r"\n-{70,80}\n\n(?=(?:Message|Date|From):)")
_END_OF_POST = f"\n{'-' * 30}\n\n"
_UNDERLINE = f"\n{'*' * 10}"  # of the last line, "End of Talk Digest"
_ATTACHMENTS = "-------------- next part --------------"  # Mailman's notes on what it removed
_MAX_POSTS = 200


class Digest(NamedTuple):
    opening: str  # the list's table of contents, and the words of anyone who pasted it
    posts: list[Forward]


def read_digest(text: str) -> Digest | None:
    """None for other mail, or for a reply that quotes a digest."""
    start = contains(text, "-" * 70) and _END_OF_CONTENTS.search(text)
    if not start or quotes_a_message(text[: start.start()]):
        return None
    written = text[start.end() :].rpartition(_UNDERLINE)[0].rpartition("\n")[0]
    posts = []
    for post in written.split(_END_OF_POST)[:_MAX_POSTS]:
        head, _, body = post.partition("\n\n")
        if (forward := read_forward(head)) and forward.author.email:
            posts.append(forward._replace(text=body.partition(_ATTACHMENTS)[0]))
    return Digest(text[: start.start()], posts) if posts else None
