"""What makes issues one publication, and when it has gone silent."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from gmail_ingest.base.folding import folded_words
from gmail_ingest.contacts.domains import host_of, is_provider, organization_domain, registered_domain

_GAPS_WEIGHED = 20
_LEAST_GAPS = 2
_SAME_SENDING = timedelta(hours=1)
_LEAST_SILENCE = timedelta(days=7)
_NAMED_INTERVALS = {"daily": 1, "weekly": 7, "every two weeks": 14, "monthly": 30.4, "quarterly": 91, "yearly": 365}
_MOST_SEARCHED = 20


class IssueRhythm(NamedTuple):
    usual_interval: timedelta | None
    silent_after: datetime | None


def usual_name(shown: Sequence[str | None]) -> str | None:
    """The display name of a third or more of these issues, oldest first. Campaigns and mailing lists have none."""
    names = Counter(name.removeprefix("via ") for name in shown if name).most_common(1)
    return names[0][0] if names and names[0][1] >= min(len(shown), 2) and 3 * names[0][1] >= len(shown) else None


def usual_domain(senders: Sequence[str | None]) -> str | None:
    """Of the organization that sent most of these issues. A mailing list has none."""
    domain, count = Counter(organization_domain(host_of(one)) if one else None for one in senders).most_common(1)[0]
    return domain if 2 * count > len(senders) else None


def identity_of(key: str, name: str | None) -> str:
    """`key` is a List-Id or an address. Addresses that show one name at one domain are one publication."""
    if "@" not in key or not name or is_provider(host_of(key)):
        return key
    return f"{' '.join(folded_words(name))} at {registered_domain(host_of(key))}"


def recent_gaps(dates: Sequence[datetime]) -> list[tuple[datetime, timedelta]]:
    """Takes dates in order, and gives each sending with the wait before it."""
    gaps = [(later, later - earlier) for earlier, later in pairwise(dates) if later - earlier > _SAME_SENDING]
    return gaps[-_GAPS_WEIGHED:]


def rhythm_of(dates: Sequence[datetime]) -> IssueRhythm:
    """Takes dates in order. Silent is three usual intervals, well past its longest recent gap, and over a week."""
    gaps = [gap for _, gap in recent_gaps(dates)]
    if len(gaps) < _LEAST_GAPS:
        return IssueRhythm(None, None)
    usual = timedelta(seconds=median(gap.total_seconds() for gap in gaps))
    return IssueRhythm(usual, dates[-1] + max(3 * usual, min(1.5 * max(gaps), 6 * usual), _LEAST_SILENCE))


def how_often(seconds: int | None) -> str:
    """A usual interval in words."""
    if seconds is None:
        return "not known yet"
    days = seconds / 86400
    if named := next((name for name, length in _NAMED_INTERVALS.items() if abs(days / length - 1) < 0.15), None):
        return named
    return f"every {round(days)} days" if days >= 1.5 else "about daily" if days > 0.6 else "several times a day"


def gmail_search_for(issues: Iterable[tuple[str, str | None, str | None]]) -> str:
    """Takes the key, sender and display name of each, newest first."""
    terms: dict[str, None] = {}
    for key, sender, shown in issues:
        domain = registered_domain(host_of(sender or ""))
        words = key.removesuffix(domain).rstrip(".").replace("-", " ")
        if "@" in key:  # The From line may have a tag that the key has not.
            same = sender and sender.lower() != key and registered_domain(host_of(key)) == domain
            terms |= dict.fromkeys(f"from:{_operand(one)}" for one in (key, sender if same else None) if one)
        elif domain and key.endswith(domain) and set(folded_words(words)) <= set(folded_words(shown or "")):
            # This may be no List-Id, but the key of a sender whose address changes with each issue.
            sent = " ".join(f"from:{_operand(part)}" for part in (domain, words) if part)
            terms |= dict.fromkeys((f"list:{_operand(key)}", f"({sent})"))
        else:
            terms[f"list:{_operand(key)}"] = None
    return " OR ".join(list(terms)[:_MOST_SEARCHED])


def _operand(text: str) -> str:
    return text if re.fullmatch(r"[\w.@+=-]+", text) else '"' + text.replace('"', " ") + '"'
