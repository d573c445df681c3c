"""Whom must we not mail?"""

from fastapi import APIRouter, Request
from starlette.responses import Response

from gmail_ingest.base.users import Role
from gmail_ingest.store.messages import rereading
from gmail_ingest.store.overview import do_not_mail
from gmail_ingest.web.access import CurrentUser, needs
from gmail_ingest.web.api.do_not_mail import Wanted, list_do_not_mail
from gmail_ingest.web.api.parameters import Cursor
from gmail_ingest.web.backend import Daemon
from gmail_ingest.web.pages.rendering import render

router = APIRouter(include_in_schema=False)


@router.get("/contacts/do-not-mail")
@needs(Role.VIEWER)
async def listing(request: Request, daemon: Daemon, user: CurrentUser, wanted: Wanted, cursor: Cursor = "") -> Response:
    page = await list_do_not_mail(daemon, user, wanted, cursor)
    total = await daemon.read(lambda db: do_not_mail.count(db, wanted))
    return render(request, "do_not_mail.html", page=page, total=total, rereading=await daemon.read(rereading.remaining))
