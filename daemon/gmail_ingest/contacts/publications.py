"""What makes issues one publication, and when it has gone silent."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from gmail_ingest.base.folding import folded_words
from gmail_ingest.contacts.domains import host_of, is_provider, registered_domain

_GAPS_WEIGHED = 20
_LEAST_GAPS = 2
_SAME_SENDING = timedelta(hours=1)
_LEAST_SILENCE = timedelta(days=7)


class Rhythm(NamedTuple):
    usual_interval: timedelta | None
    silent_after: datetime | None


def usual_name(shown: Sequence[str | None]) -> str | None:
    """The display name of a third or more of these issues, oldest first. Campaigns and mailing lists have none."""
    names = Counter(filter(None, shown)).most_common(1)
    return names[0][0] if names and names[0][1] >= min(len(shown), 2) and 3 * names[0][1] >= len(shown) else None


def identity_of(key: str, name: str | None) -> str:
    """`key` is a List-Id or an address. Addresses that show one name at one domain are one publication."""
    if "@" not in key or not name or is_provider(host_of(key)):
        return key
    return f"{' '.join(folded_words(name))} at {registered_domain(host_of(key))}"


def rhythm_of(dates: Sequence[datetime]) -> Rhythm:
    """Takes dates in order. Silent is three usual intervals, well past its longest recent gap, and over a week."""
    gaps = [later - earlier for earlier, later in pairwise(dates) if later - earlier > _SAME_SENDING][-_GAPS_WEIGHED:]
    if len(gaps) < _LEAST_GAPS:
        return Rhythm(None, None)
    usual = timedelta(seconds=median(gap.total_seconds() for gap in gaps))
    return Rhythm(usual, dates[-1] + max(3 * usual, min(1.5 * max(gaps), 6 * usual), _LEAST_SILENCE))
