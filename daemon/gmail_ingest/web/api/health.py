"""Signals, metrics and liveness."""

from dataclasses import dataclass
from typing import Literal

from starlette.responses import Response

from gmail_ingest.health.report import HealthReport
from gmail_ingest.web.api.answers import JsonRouter
from gmail_ingest.web.backend import Daemon

router = JsonRouter(tags=["health"])


@dataclass(frozen=True)
class Alive:
    status: Literal["ok"]


@router.json("GET", "/api/health")
async def get_health(daemon: Daemon) -> HealthReport:
    """Signals and monitors. It answers while the database is away."""
    return await daemon.watch.report()


@router.get("/metrics", operation_id="getMetrics", response_class=Response)
async def get_metrics(daemon: Daemon) -> Response:
    """The same for Prometheus."""
    return Response(await daemon.watch.metrics(), media_type="text/plain; version=0.0.4")


@router.json("GET", "/healthz")
async def get_liveness() -> Alive:
    """Says only that the process answers, and needs no token."""
    return Alive("ok")


router.add_api_route("/healthz", lambda: Response(), methods=["HEAD"], include_in_schema=False)
