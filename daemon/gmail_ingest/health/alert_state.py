"""Alert state in the state folder, which outlives a restart and needs no database."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import orjson
import structlog

from gmail_ingest.base.private_file import write_private
from gmail_ingest.health.checks import Incident
from gmail_ingest.health.monitors import Severity
from gmail_ingest.health.notices import Notice
from gmail_ingest.settings.state_folder import StateFolder

log = structlog.get_logger()

# The file is padded to this, so that on a full disk it can still be rewritten where it lies.
_RESERVED_BYTES = 64 * 1024


class AlertStateFile:
    def __init__(self, state: StateFolder) -> None:
        self._path = state.path / "alerts.json"
        self._saved: bytes | None = None
        self._failing = False

    def load(self) -> tuple[dict[str, Incident], list[Notice]]:
        """The incidents by check, and the notices that are still to be delivered."""
        try:
            stored = json.loads(self._path.read_bytes())
            incidents = {key: _incident(**fields) for key, fields in stored["incidents"].items()}
            return incidents, [notice for notice in stored["undelivered"] if notice["alert"]["monitor"]]
        except FileNotFoundError:
            pass
        except (OSError, ValueError, TypeError, LookupError, AttributeError):
            log.warning("alert_state_unreadable", path=str(self._path), action="alerts that still hold are sent again")
        return {}, []

    def save(self, incidents: Mapping[str, Incident], undelivered: Sequence[Notice]) -> None:
        """Never raises: alerts go on from memory, and the next call tries again."""
        # Details such as "for 12 min" change at every evaluation, and alone are not worth a write.
        essence = orjson.dumps([[replace(incident, detail="") for incident in incidents.values()], undelivered])
        if essence == self._saved:
            return
        try:
            self._write(orjson.dumps({"incidents": incidents, "undelivered": undelivered}).ljust(_RESERVED_BYTES))
        except OSError as error:
            if not self._failing:
                log.warning("alert_state_not_saved", path=str(self._path), error=error.strerror)
            self._failing = True
        else:
            self._saved, self._failing = essence, False

    def _write(self, content: bytes) -> None:
        try:
            write_private(self._path, content.decode())
        except OSError:
            with self._path.open("r+b") as file:
                file.write(content)
                file.truncate()


def _incident(since: str | None, told: str | None, told_at: str | None, starts: list[str], **rest: Any) -> Incident:
    return Incident(
        since=datetime.fromisoformat(since) if since else None,
        told=Severity(told) if told else None,
        told_at=datetime.fromisoformat(told_at) if told_at else None,
        starts=list(map(datetime.fromisoformat, starts)),
        **rest,
    )
