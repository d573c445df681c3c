"""`backup --keep`: a folder of dated backups, of which the oldest are deleted."""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from gmail_ingest.base.errors import Failure

_DATED = re.compile(r"\d{4}-\d\d-\d\dT\d{6}Z\.backup")
_DRAFT = re.compile(rf"\.{_DATED.pattern}\.\w+")  # as `replacing_privately` names them


@contextmanager
def next_backup(folder: Path, now: datetime, keep: int) -> Iterator[Path]:
    """Names the file to write. Earlier ones are deleted only if the block succeeds, and other files never."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        handle = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, handle)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"Another backup is being written in {folder}; wait for it to finish.") from None
        for left_by_a_crash in _named(folder, _DRAFT):
            left_by_a_crash.unlink()
        if earlier := _named(folder, _DATED):
            _require_room(folder, 2 * earlier[-1].stat().st_size)
        file = folder / f"{now.astimezone(UTC):%Y-%m-%dT%H%M%SZ}.backup"
        yield file
        os.fsync(handle)  # Otherwise a power cut could keep the deletions and lose the new name.
        # The new one stays even if the clock was set back.
        for old in [path for path in reversed(earlier) if path != file][keep - 1 :]:
            old.unlink()


def _named(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    return sorted(path for path in folder.iterdir() if pattern.fullmatch(path.name))


def _require_room(folder: Path, needed: int) -> None:
    """The database usually shares this disk, and stops when it is full."""
    if (free := shutil.disk_usage(folder).free) < needed:
        raise Failure(
            f"The disk of {folder} has {free / 1e6:,.0f} MB free, and a backup wants {needed / 1e6:,.0f} MB, twice the "
            "size of the last one; make room, or move old backups elsewhere."
        )
