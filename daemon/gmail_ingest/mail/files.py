"""The messages in .eml files, mbox files, folders and archives."""

import gzip
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import IO, NamedTuple, cast

from gmail_ingest.errors import Failure, Invalid
from gmail_ingest.mail.limits import MAX_MESSAGE_BYTES
from gmail_ingest.mail.mbox import split_mbox
from gmail_ingest.mail.text import clean

_HEAD_BYTES = 4096
_MBOX_SUFFIXES = (".mbox", ".mbx")
_PREAMBLE = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*")
_MBOX_START = re.compile(rb"From (?! *:)")
_HEADER = re.compile(rb"[A-Za-z][\w-]* *:")
_ARCHIVE_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)


class FiledMessage(NamedTuple):
    file: str
    number: int | None  # its place in an mbox, from 1
    raw: bytes

    @property
    def size(self) -> int:
        return len(self.raw)

    @property
    def origin(self) -> str:
        return f"{self.file}, message {self.number}" if self.number else self.file


class MailFiles:
    """Can be read any number of times, each in constant memory."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = [file for path in paths for file in (_mail_in_folder(path) if path.is_dir() else [path])]
        self.total_bytes = sum(file.stat().st_size for file in self._files)
        self.bytes_read = 0

    def messages(self, *, mboxes_only: bool = False) -> Iterator[FiledMessage]:
        self.bytes_read = 0
        for file in self._files:
            if mboxes_only and file.suffix.lower() == ".eml":
                continue
            before = self.bytes_read
            with file.open("rb") as stream:
                for message in _read_file(file, stream):
                    self.bytes_read = before + (stream.tell() if stream.seekable() else 0)
                    if message.number or not mboxes_only:
                        yield message


def _mail_in_folder(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise error  # A folder that cannot be read must not pass for an empty one.

    files = (Path(parent, name) for parent, _, names in os.walk(folder, onerror=refuse) for name in names)
    if not (found := sorted(file for file in files if _may_hold_mail(file) and (file.suffix or _is_mbox(file)))):
        raise Invalid(f"The folder {folder} holds no .eml or mbox file; name the files, or the archive, themselves.")
    return found


def _may_hold_mail(file: PurePath) -> bool:
    # Apple Mail and Thunderbird give an mbox no ending, and macOS leaves "._" files beside real ones.
    return file.suffix.lower() in (".eml", "", *_MBOX_SUFFIXES) and not file.name.startswith(".")


def _is_mbox(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return bool(_MBOX_START.match(_head(stream)))


def _head(stream: IO[bytes]) -> bytes:
    return _PREAMBLE.sub(b"", stream.read(_HEAD_BYTES))


def _read_file(file: Path, stream: IO[bytes]) -> Iterator[FiledMessage]:
    name = clean(str(file))
    ending = file.name.lower()
    try:
        if ending.endswith((".zip", ".tgz", ".tar", ".tar.gz", ".tar.xz", ".tar.bz2")):
            yield from _read_archive(name, _zip_members(stream) if ending.endswith(".zip") else _tar_members(stream))
        elif ending.endswith(".gz"):
            with gzip.open(stream) as inner:
                yield from _read_mail(name, file.with_suffix("").suffix, cast(IO[bytes], inner))
        else:
            yield from _read_mail(name, file.suffix, stream)
    except _ARCHIVE_DAMAGE as error:
        raise Failure(f"The archive {name} is damaged or incomplete ({error}); download it again.") from None


def _read_archive(name: str, members: Iterator[tuple[str, IO[bytes]]]) -> Iterator[FiledMessage]:
    for member, stream in members:
        with stream:
            suffix = PurePath(member).suffix
            yield from _read_mail(f"{name}/{clean(member)}", suffix, stream, mbox_or_nothing=not suffix)


def _zip_members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            if not member.is_dir() and _may_hold_mail(PurePath(member.filename)):
                if member.flag_bits & 1:
                    raise Invalid(f"{member.filename} in the archive has a password; unpack it first.")
                yield member.filename, archive.open(member)


def _tar_members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=stream) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would remember every one.
            if member.isfile() and _may_hold_mail(PurePath(member.name)) and (content := archive.extractfile(member)):
                yield member.name, content


def _read_mail(name: str, suffix: str, stream: IO[bytes], *, mbox_or_nothing: bool = False) -> Iterator[FiledMessage]:
    is_eml = suffix.lower() == ".eml"
    head = stream.read(_HEAD_BYTES) if is_eml else _head(stream)
    if not is_eml and _MBOX_START.match(head):
        if b"\r" in head and b"\n" not in head:
            raise Invalid(f"The lines of {name} end in CR alone; convert it first, as with `tr '\\r' '\\n'`.")
        yield from (FiledMessage(name, number, raw) for number, raw in enumerate(split_mbox(stream, head), 1))
    elif is_eml or (_HEADER.match(head) and suffix.lower() not in _MBOX_SUFFIXES and not mbox_or_nothing):
        yield FiledMessage(name, None, head + _read_at_most(stream, MAX_MESSAGE_BYTES))
    elif head and not mbox_or_nothing:
        raise Invalid(
            f'{name} is not mail: an mbox starts with a "From " line and a message with a header; '
            "give an .eml or mbox file as it was exported, a folder of them, or a .zip or .tgz."
        )


def _read_at_most(stream: IO[bytes], limit: int) -> bytes:
    """In pieces, because `read(limit)` sets that much memory aside for every small file."""
    pieces = []
    while limit > 0 and (piece := stream.read(1 << 16)):
        pieces.append(piece)
        limit -= len(piece)
    return b"".join(pieces)
