"""Files of contacts that wait between their preview and their import. They have no name on the disk, so nothing of
them outlasts the daemon."""

import asyncio
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from starlette.datastructures import UploadFile

from gmail_ingest.base.errors import Invalid, Unknown
from gmail_ingest.base.text import clean
from gmail_ingest.base.wording import printable
from gmail_ingest.contact_import.report import MOST_FILE_BYTES, ContactFile, ImportReport

MOST_UPLOAD_BYTES = MOST_FILE_BYTES

_KEPT_SECONDS = 3600
_MOST_KEPT = 10
_MOST_FILES = 50


@dataclass
class Upload:
    owner: str
    files: list[ContactFile]
    report: ImportReport | None = None  # once it is imported

    @contextmanager
    def opened(self) -> Iterator[list[ContactFile]]:
        """Descriptors that stay open even if the upload expires meanwhile."""
        copies = [file._replace(descriptor=os.dup(file.descriptor)) for file in self.files]
        try:
            yield copies
        finally:
            _close(copies)

    def drop_files(self) -> None:
        _close(self.files)
        self.files = []


class Uploads:
    def __init__(self) -> None:
        self._kept: dict[str, Upload] = {}
        self.turn = asyncio.Semaphore(2)  # Each reading is a process.

    def keep(self, owner: str, files: Sequence[ContactFile]) -> str:
        token = secrets.token_hex(12)
        self._kept[token] = Upload(owner, [file._replace(descriptor=os.dup(file.descriptor)) for file in files])
        asyncio.get_running_loop().call_later(_KEPT_SECONDS, self.drop, token)
        if len(self._kept) > _MOST_KEPT:
            self.drop(next(iter(self._kept)))
        return token

    def get(self, owner: str, token: str) -> Upload:
        if not (upload := self._kept.get(token)) or upload.owner != owner:
            raise Unknown("That upload is no longer kept; choose the file again.")
        return upload

    def drop(self, token: str) -> None:
        if upload := self._kept.pop(token, None):
            upload.drop_files()


def files_among(values: Sequence[object]) -> list[ContactFile]:
    """Of a multipart form. They close with it."""
    files = [value for value in values if isinstance(value, UploadFile) and value.filename]
    if not 0 < len(files) <= _MOST_FILES:
        raise Invalid(f"Choose a CSV, .xlsx or vCard file, or up to {_MOST_FILES} of them.")
    for file in files:
        file.file.fileno()  # which moves a small one from memory to the disk
        file.file.flush()
    return [ContactFile(printable(clean(file.filename or ""))[:100], file.file.fileno()) for file in files]


def _close(files: list[ContactFile]) -> None:
    for file in files:
        os.close(file.descriptor)
