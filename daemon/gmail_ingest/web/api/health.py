"""Signals, metrics, liveness, and the API's description of itself."""

from dataclasses import dataclass
from typing import Literal

from fastapi import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from gmail_ingest.base.users import Role
from gmail_ingest.health.report import HealthReport
from gmail_ingest.web.access import needs, public
from gmail_ingest.web.api.routing import api_router
from gmail_ingest.web.backend import Daemon

router = api_router("", "health")


@dataclass(frozen=True)
class Alive:
    status: Literal["ok"]


@router.get("/api/health")
@needs(Role.ADMIN)
async def get_health(daemon: Daemon) -> HealthReport:
    """Signals and monitors. It answers while the database is away."""
    return await daemon.watch.report()


@router.get("/metrics", response_class=PlainTextResponse)
@needs(Role.ADMIN)
async def get_metrics(daemon: Daemon) -> Response:
    """The same for Prometheus."""
    return Response(await daemon.watch.metrics(), media_type="text/plain; version=0.0.4")


@router.get("/healthz")
@public
async def get_liveness() -> Alive:
    """Says only that the process answers, and needs no token."""
    return Alive("ok")


@router.get("/openapi.json", include_in_schema=False)
@router.get("/api/openapi.json", include_in_schema=False)
@needs(Role.VIEWER)
async def get_openapi(request: Request) -> Response:
    return JSONResponse(request.app.openapi())
