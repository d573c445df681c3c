"""The HTTP application."""

import secrets
from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from gmail_ingest.errors import Conflict
from gmail_ingest.feeds.session import Session
from gmail_ingest.feeds.status import feed_statuses, messages_per_minute
from gmail_ingest.settings.model import MAX_DELAY_MS, MIN_DELAY_MS
from gmail_ingest.sources import Source
from gmail_ingest.state import StateFolder


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid")
    action: Literal["pause", "resume"]


class Delay(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    delay_ms: Annotated[int, Field(alias="delayMs", ge=MIN_DELAY_MS, le=MAX_DELAY_MS)]


def create_app(session: Session, token: str, watch: object = None) -> FastAPI:
    async def require_token(request: Request) -> None:
        if not secrets.compare_digest(request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()):
            where = StateFolder(session.settings).admin_token_file
            raise HTTPException(401, f"Send `Authorization: Bearer <token>`; it is ADMIN_TOKEN, or else in {where}.")

    app = FastAPI(openapi_url=None)
    api = APIRouter(prefix="/api/ingestion", dependencies=[Depends(require_token)])

    @app.get("/healthz")
    async def liveness() -> dict[str, str]:
        return {"status": "ok"}

    @app.exception_handler(Conflict)
    async def conflict(_request: Request, error: Conflict) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 409)

    @api.get("/control")
    async def control() -> dict[str, bool | int]:
        return {"paused": session.control.paused, "delayMs": session.control.delay_ms}

    @api.post("/control")
    async def change_control(change: Action | Delay) -> dict[str, bool | int]:
        if isinstance(change, Delay):
            session.control.set_delay(change.delay_ms)
        elif change.action == "pause":
            session.control.pause()
        else:
            session.control.resume()
        return await control()

    @api.get("/feeds")
    async def feeds() -> dict[str, Any]:
        statuses = [asdict(status) for status in await feed_statuses(session)]
        return {
            "mailbox": session.mailbox.address if session.mailbox else None,
            "pausedSince": session.control.paused_since,
            "messagesPerMinute": messages_per_minute(session),
            "feeds": [{to_camel(key): value for key, value in status.items()} for status in statuses],
        }

    @api.post("/feeds/{source_id}/run", status_code=202)
    async def run_now(source_id: Source) -> dict[str, str]:
        session.run_now(source_id)
        return {"sourceId": source_id}

    app.include_router(api)
    return app
