"""Saves a secret."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing_privately(path: Path) -> Iterator[IO[bytes]]:
    """Replaces the file in one step, with mode 0600, so that no reader sees half of it and no stranger any."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    except OSError as error:
        error.filename = error.filename or path  # A failed write names no file.
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_private(path: Path, text: str) -> None:
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing_privately(path) as file:
        file.write(text.encode())
