"""A progress bar with rate and time left, on a terminal alone."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Advance(Protocol):
    def __call__(self, messages: int, position: int | None = None, /) -> None:
        """`messages` more are done. `position` is how much of the total is, unless that counts messages."""


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Advance]:
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    began, done = time.monotonic(), 0
    columns = (title, BarColumn(), TaskProgressColumn(), "{task.description}", TimeRemainingColumn(), "left")
    console = Console(stderr=True)
    with Progress(*columns, console=console, refresh_per_second=4, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)

        def advance(messages: int, position: int | None = None) -> None:
            nonlocal done
            done += messages
            rate = done / (time.monotonic() - began)
            bar.update(task, completed=position or done, description=f"{done:,} messages, {rate:,.0f}/s")

        yield advance
