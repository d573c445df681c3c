"""What every page needs: its files, and its banners."""

import hashlib
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.web.access import needs, public
from gmail_ingest.web.pages.rendering import render

router = APIRouter(include_in_schema=False)

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@router.get("/banners")
@needs(Role.VIEWER)
async def banners(request: Request) -> Response:
    """The frame alone, by which a page that does not refresh keeps its banners true."""
    return render(request, "layout.html")


@router.get("/static/{name}")
@public
async def asset(request: Request, name: str) -> Response:
    if not (content := _assets().get(name)):
        raise HTTPException(404)
    # Asked for each time, so that no page meets the script of an earlier version.
    headers = {"cache-control": "private, no-cache", "etag": f'"{hashlib.sha256(content).hexdigest()[:16]}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=_MEDIA_TYPES[name.rpartition(".")[2]], headers=headers)


@cache
def _assets() -> dict[str, bytes]:
    folder = files("gmail_ingest.web") / "static"
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name.rpartition(".")[2] in _MEDIA_TYPES}
