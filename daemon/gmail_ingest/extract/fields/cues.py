"""Scores: sums of the named cues in lexicon/data/cues.toml."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import compress
from typing import NamedTuple, ParamSpec, TypeVar, cast

from gmail_ingest.extract.lexicon.words import read_toml

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SENDERS_REMEMBERED = 2048  # Each writes again and again, with one From line and one signature.
WEIGHTS: dict[str, dict[str, int]] = read_toml("cues")


class Score(NamedTuple):
    role: str  # a table of cues.toml
    text: str
    cues: tuple[str, ...]
    total: int

    @property
    def margin(self) -> int:
        return self.total - WEIGHTS[self.role]["needs"]

    @property
    def passes(self) -> bool:
        return self.total >= WEIGHTS[self.role]["needs"]

    def plus(self, **cues: object) -> "Score":
        """With those of the cues that are true."""
        found = tuple(compress(cues, cues.values()))
        return _weighed(self.role, self.text, self.cues + found) if found else self


def score(role: str, text: str, /, **cues: object) -> Score:
    return _weighed(role, text, tuple(compress(cues, cues.values())))


def _weighed(role: str, text: str, cues: tuple[str, ...]) -> Score:
    return Score(role, text, cues, sum(map(WEIGHTS[role].__getitem__, cues)))


class Decision(NamedTuple):
    about: str
    candidates: list[Score]
    chosen: list[Score]


_decisions: ContextVar[list[Decision] | None] = ContextVar("decisions", default=None)


@contextmanager
def recorded_decisions() -> Iterator[list[Decision]]:
    decisions: list[Decision] = []
    token = _decisions.set(decisions)
    try:
        yield decisions
    finally:
        _decisions.reset(token)


def remembered_by_sender(read: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For what a sender repeats in each message. An explanation reads afresh, so that it sees the decisions."""
    remembered = cast("Callable[Arguments, Result]", lru_cache(maxsize=SENDERS_REMEMBERED)(read))

    def recall(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return (remembered if _decisions.get() is None else read)(*arguments, **options)

    return recall


def record(about: str, candidates: Iterable[Score], *chosen: Score | None) -> None:
    """Costs nothing unless someone asked for an explanation."""
    decisions = _decisions.get()
    if decisions is not None:
        decision = Decision(about, list(candidates), [candidate for candidate in chosen if candidate])
        if decision.candidates and decision not in decisions:
            decisions.append(decision)
