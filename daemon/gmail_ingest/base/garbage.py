"""Spares bulk work the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_USUAL_THRESHOLD = gc.get_threshold()[0]


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """A batch makes 100,000 objects and no cycles. Looking for some after each 700 takes a quarter of the time."""
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(_USUAL_THRESHOLD)
