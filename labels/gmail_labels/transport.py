"""An httplib2 client that never resends by itself, and never waits for ever on a reply that drips."""

import gzip
import http.client
import io
import socket
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from types import SimpleNamespace
from typing import IO, Any, cast

import httplib2

# Gmail stores messages of up to 150 MiB, and base64 adds a third.
LARGEST_REPLY = 256 << 20
# Each such number of bytes received earns a reply one second beyond the timeout.
_SLOWEST_BYTES_PER_SECOND = 20_000
LARGE_REPLY = 4_000_000
_PIECE = 1 << 18

_on_large: ContextVar[Callable[[], None] | None] = ContextVar("on_large", default=None)


@contextmanager
def watching_size(on_large: Callable[[], None] | None) -> Iterator[None]:
    """Within it, this thread calls `on_large` before it goes on with a large reply."""
    earlier = _on_large.set(on_large)
    try:
        yield
    finally:
        _on_large.reset(earlier)


class _Deadline(io.RawIOBase):
    """Bounds a whole reply; a socket's timeout bounds only each read."""

    def __init__(self, source: io.RawIOBase, timeout: float) -> None:
        self._source = source
        self._deadline = time.monotonic() + timeout
        self._received = 0

    def extend(self, seconds: float) -> None:
        self._deadline += seconds

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if time.monotonic() > self._deadline + self._received / _SLOWEST_BYTES_PER_SECOND:
            raise TimeoutError("the reply came too slowly")
        if self._received > LARGEST_REPLY:
            raise OSError("the reply is larger than any message")
        count = self._source.readinto(buffer)
        self._received += count or 0
        return count

    def close(self) -> None:
        self._source.close()
        super().close()


class _ResponseWithDeadline(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self._deadline = _Deadline(self.fp.detach(), sock.gettimeout() or 0)
        self.fp = io.BufferedReader(self._deadline)

    def read(self, amt: int | None = None) -> bytes:
        """A whole reply is read and unzipped in pieces, so that a large one shows before it has taken the memory."""
        if amt is not None:
            return super().read(amt)
        read: Callable[[int], bytes] = super().read
        if self.headers.get("content-encoding") == "gzip":
            del self.headers["content-encoding"]
            read = gzip.GzipFile(fileobj=cast(IO[bytes], SimpleNamespace(read=read)), mode="rb").read
        content, on_large = io.BytesIO(), _on_large.get()
        try:
            while content.write(read(_PIECE)):
                if content.tell() > LARGEST_REPLY:
                    raise OSError("the reply is larger than any message")
                if on_large and content.tell() > LARGE_REPLY:
                    began = time.monotonic()
                    on_large()
                    on_large = None
                    self._deadline.extend(time.monotonic() - began)
        except (EOFError, zlib.error):
            raise OSError("the reply is damaged or cut off") from None
        if self.length:
            raise http.client.IncompleteRead(b"", self.length)
        return content.getvalue()

    def begin(self) -> None:
        try:
            super().begin()
        except http.client.BadStatusLine:
            # httplib2 answers BadStatusLine by sending again, unseen by the quota governor.
            raise ConnectionResetError("the connection closed before a reply") from None


class _PlainConnection(httplib2.HTTPConnectionWithTimeout):  # type: ignore[misc]
    response_class = _ResponseWithDeadline


class _SecureConnection(httplib2.HTTPSConnectionWithTimeout):  # type: ignore[misc]
    response_class = _ResponseWithDeadline


class Http(httplib2.Http):  # type: ignore[misc]
    """For one thread alone: a shared one hands a request the reply to another."""

    def __init__(self, timeout: float) -> None:
        # By default httplib2 takes a large message that compresses well for an attack.
        super().__init__(
            timeout=timeout, proxy_info=None, decode_limit_safe=LARGEST_REPLY, decode_limit_hard=LARGEST_REPLY
        )
        self.follow_redirects = False

    def request(self, uri: str, method: str = "GET", **options: Any) -> Any:
        options["connection_type"] = _PlainConnection if uri.lower().startswith("http:") else _SecureConnection
        try:
            return super().request(uri, method, **options)
        except Exception:
            self.close()  # A late reply on this connection would be taken for the next request's.
            raise

    def interrupt(self) -> None:
        """Ends the request in progress. May be called from another thread."""
        for connection in list(self.connections.values()):
            if sock := connection.sock:
                with suppress(OSError):
                    socket.socket.shutdown(sock, socket.SHUT_RDWR)  # Leaves the TLS state to its own thread.
