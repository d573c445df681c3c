"""A progress bar with rate and time left, on a terminal alone."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Takes how much more of the total is done, and how many more messages that was.
Advance = Callable[[int, int], None]


@contextmanager
def progress_bar(title: str, total: int) -> Iterator[Advance]:
    if not sys.stderr.isatty():
        yield lambda _amount, _messages: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    began, done = time.monotonic(), 0
    columns = (title, BarColumn(), TaskProgressColumn(), "{task.description}", TimeRemainingColumn(), "left")
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4, transient=True) as bar:
        task = bar.add_task("", total=total)

        def advance(amount: int, messages: int) -> None:
            nonlocal done
            done += messages
            bar.update(
                task, advance=amount, description=f"{done:,} messages, {done / (time.monotonic() - began):,.0f}/s"
            )

        yield advance
