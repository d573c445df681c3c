"""Files that are sent as they are read."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from gmail_ingest.web.backend import Backend

A_FILE: dict[int | str, dict[str, Any]] = {200: {"description": "A file", "content": {"*/*": {}}}}  # for OpenAPI

_STALLED_SECONDS = 60


class Download(Response):
    """Closes its source when the reader leaves or stalls, which frees the source's database connection."""

    def __init__(
        self, backend: Backend, chunks: AsyncGenerator[bytes, None], media_type: str, name: str = "", status: int = 200
    ) -> None:
        self.status_code = status
        self.background = None
        self.name_as(media_type, name)
        self._backend = backend
        self._chunks = chunks

    def name_as(self, media_type: str, name: str) -> None:
        """Has an effect until the source has given its first chunk."""
        self.media_type = media_type
        self.init_headers({"content-disposition": f'attachment; filename="{name}"'} if name else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        first = await self._backend.unless_away(self._next())  # Until then a failure can still be told.
        async with aclosing(self._chunks):
            left = asyncio.create_task(_departure(receive))
            try:
                await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
                chunk = first
                while chunk is not None and not left.done():
                    async with asyncio.timeout(_STALLED_SECONDS):
                        await send({"type": "http.response.body", "body": chunk, "more_body": True})
                    chunk = await self._next()
                await send({"type": "http.response.body"})
            finally:
                left.cancel()

    async def _next(self) -> bytes | None:
        return await anext(self._chunks, None)


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
