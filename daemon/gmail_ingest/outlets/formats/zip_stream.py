"""A ZIP archive that is handed on as it is written."""

import zipfile
from typing import IO


class ZipStream:
    def __init__(self) -> None:
        self._written = _Written()
        # The quickest level takes a third of the default's time, for a file that is a quarter larger.
        self._archive = zipfile.ZipFile(self._written, "w", zipfile.ZIP_DEFLATED, compresslevel=1)  # type: ignore[call-overload]
        self._member: IO[bytes] | None = None

    def begin(self, name: str) -> None:
        if self._member:
            self._member.close()
        self._member = self._archive.open(name, "w")

    def write(self, data: str | bytes) -> None:
        assert self._member
        self._member.write(data.encode() if isinstance(data, str) else data)

    def take(self) -> bytes:
        """What has been written since the last call."""
        data = bytes(self._written)
        self._written.clear()
        return data

    def close(self) -> None:
        if self._member:
            self._member.close()
        self._archive.close()


class _Written(bytearray):
    """A file that cannot seek, which makes `zipfile` put each member's size after its data."""

    def write(self, data: bytes) -> int:
        self.extend(data)
        return len(data)

    def flush(self) -> None:
        pass

    def __bool__(self) -> bool:
        return True  # `zipfile` takes a false one for closed.
