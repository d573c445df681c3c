"""Ingestion, its runs, the feeds and their health."""

import asyncio
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request
from starlette.responses import Response

from gmail_ingest.base.errors import Failure
from gmail_ingest.base.users import Role
from gmail_ingest.settings.model import MAX_DELAY_MS, MIN_DELAY_MS
from gmail_ingest.store.runs import run_history
from gmail_ingest.web.access import needs
from gmail_ingest.web.api import ingestion
from gmail_ingest.web.api.ingestion import STEPS, ControlChange, Period
from gmail_ingest.web.api.parameters import Cursor, Id, cursor_for, position_in
from gmail_ingest.web.backend import Backend, Daemon
from gmail_ingest.web.pages.notices import PageNotice
from gmail_ingest.web.pages.rendering import act, came_from, go_to, render

router = APIRouter(prefix="/ingestion", include_in_schema=False)

_RUNS_SHOWN = 12


@router.get("")
@needs(Role.ADMIN)
async def overview(
    request: Request, daemon: Daemon, period: Period = "7d", runs: Literal["", "all"] = "", cursor: Cursor = ""
) -> Response:
    before = position_in(cursor)

    async def history() -> dict[str, Any]:
        try:
            volume = await ingestion.get_volume(daemon, period)
            entries, older = await (_every_run(daemon, cursor) if runs else _folded_runs(daemon, before))
        except Failure as error:
            return {"away": str(error)}  # The controls are still wanted.
        peak = max(step.processed + step.failed for step in volume.items)
        return {"away": None, "volume": volume, "top": _round_up(peak), "entries": entries, "older": older}

    state, past = await asyncio.gather(ingestion.list_feeds(daemon), history())
    limits = (MIN_DELAY_MS, MAX_DELAY_MS)
    return render(request, "ingestion.html", state=state, period=period, periods=STEPS, limits=limits, **past)


@router.post("/control")
@needs(Role.ADMIN)
async def pause_or_resume(
    request: Request,
    daemon: Daemon,
    action: Annotated[Literal["pause", "resume"], Form()],
    then: Annotated[str, Form()] = "",
) -> Response:
    await ingestion.change_control(daemon, ControlChange(action=action))
    return go_to(request, came_from(request, then or "/ingestion"))


@router.post("/delay")
@needs(Role.ADMIN)
async def set_delay(request: Request, daemon: Daemon, delay: Annotated[str, Form()] = "") -> Response:
    try:
        change = ControlChange.model_validate({"delayMs": int(delay)})
    except ValueError:
        advice = f"The delay is unchanged; give a whole number of milliseconds from {MIN_DELAY_MS} to {MAX_DELAY_MS}."
        return go_to(request, came_from(request, "/ingestion"), advice, tone="bad")
    await ingestion.change_control(daemon, change)
    return go_to(
        request,
        came_from(request, "/ingestion"),
        f"The delay is {change.delay_ms:,} ms until the next restart.",
        while_true=lambda: daemon.polling.control.delay_ms == change.delay_ms,
    )


@router.get("/runs/{run_id}")
@needs(Role.ADMIN)
async def run(request: Request, daemon: Daemon, run_id: Id) -> Response:
    return render(request, "run.html", run=await ingestion.get_run(daemon, run_id))


@router.get("/feeds")
@needs(Role.ADMIN)
async def feeds(request: Request, daemon: Daemon) -> Response:
    return render(request, "feeds.html", state=await ingestion.list_feeds(daemon))


@router.post("/feeds/{source_id}/run")
@needs(Role.ADMIN)
async def run_now(request: Request, daemon: Daemon, source_id: str) -> Response:
    running = ingestion.run_now(daemon, source_id)

    def notice(run: ingestion.Requested) -> PageNotice:
        feed = daemon.polling.feeds[run.source_id]
        return PageNotice(
            f"The {run.source_id} feed is running now.",
            tone="busy",
            while_true=lambda: feed.opened and daemon.polling.condition_of(feed) == "success",
        )

    return await act(request, running, "/ingestion/feeds", notice)


@router.get("/health")
@needs(Role.ADMIN)
async def health(request: Request, daemon: Daemon) -> Response:
    return render(request, "health.html", report=await daemon.watch.report())


async def _every_run(daemon: Backend, cursor: str) -> tuple[list[Any], str | None]:
    page = await ingestion.list_runs(daemon, cursor=cursor)
    return page.items, page.next_cursor


async def _folded_runs(daemon: Backend, before: run_history.Position | None) -> tuple[list[Any], str | None]:
    entries, older = await daemon.read(lambda db: run_history.folded(db, daemon.mailbox, before, _RUNS_SHOWN))
    # While one feed is busy the other's idle poll would take every second row.
    shown = [
        entry
        for place, entry in enumerate(entries)
        if place == 0 or not (isinstance(entry, run_history.Fold) and entry.status == "success" and entry.polls <= 2)
    ]
    return shown, cursor_for(*older) if older else None


def _round_up(peak: int) -> int:
    """The top of the chart: a round number whose half is whole."""
    tops: list[int] = [
        step * 10**power for power in range(len(str(peak)) + 1) for step in (2, 4, 6, 8, 10, 12, 16, 30, 50)
    ]
    return min(top for top in tops if top >= peak)
