"""Reads files in a process of its own, so that no file can stall the daemon or take its memory, and the rows are
checked while earlier ones are being stored."""

import asyncio
import gc
import pickle
import resource
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from gmail_ingest.base.errors import Invalid
from gmail_ingest.contact_import.report import ContactFile, ImportOptions, UnclearColumns

_ROWS_AT_ONCE = 1000
_MOST_MEMORY = 2 * 2**30
_MOST_CPU_SECONDS = 600


async def read_apart(files: Sequence[ContactFile], options: ImportOptions) -> AsyncGenerator[list[Any], None]:
    """The files' layouts and digest, and then their rows and problems in batches."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,  # A library's warning could quote the file.
        pass_fds=[file.descriptor for file in files],
        limit=2**20,
    )
    assert process.stdin and process.stdout
    coming = asyncio.create_task(_receive(process.stdout))
    try:
        process.stdin.write(pickle.dumps((files, options)))
        process.stdin.close()
        while True:
            kind, content = await coming
            if kind == "end":
                return
            if kind != "items":
                raise UnclearColumns(content) if kind == "unclear" else Invalid(content)
            coming = asyncio.create_task(_receive(process.stdout))  # It is unpacked while PostgreSQL is at work.
            yield content
    except asyncio.IncompleteReadError:
        raise Invalid(
            f"{' or '.join(file.name for file in files)} is too large or too damaged to read; "
            "save the contacts alone as CSV."
        ) from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await asyncio.gather(coming, return_exceptions=True)
        await process.communicate()


async def _receive(stream: asyncio.StreamReader) -> Any:
    return pickle.loads(await stream.readexactly(int.from_bytes(await stream.readexactly(4))))


def _send(kind: str, content: object) -> None:
    data = pickle.dumps((kind, content))
    sys.stdout.buffer.write(len(data).to_bytes(4) + data)
    sys.stdout.buffer.flush()


def _main() -> None:
    from gmail_ingest.contact_import.reading import ContactFiles

    for limit, most in ((resource.RLIMIT_DATA, _MOST_MEMORY), (resource.RLIMIT_CPU, _MOST_CPU_SECONDS)):
        with suppress(ValueError, OSError):  # There is a lower one already.
            resource.setrlimit(limit, (most, most))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.disable()  # Rows hold no cycles, and looking for some takes a fifth of the time.
    try:
        files = ContactFiles(*pickle.load(sys.stdin.buffer))
    except UnclearColumns as error:
        _send("unclear", error.files)
    except Invalid as error:
        _send("refused", str(error))
    else:
        _send("items", [files.layouts, files.digest])
        rows = files.rows()
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            _send("items", batch)
        _send("end", None)


if __name__ == "__main__":
    _main()
