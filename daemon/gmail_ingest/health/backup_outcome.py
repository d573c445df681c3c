"""How the last regular backup ended: a file in the state folder, which is there only after a failure."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gmail_ingest.base.errors import Failure
from gmail_ingest.settings.state_folder import StateFolder

FILE = "backup-failed"  # The systemd unit makes it too, for a backup that was killed or could not read its settings.


@contextmanager
def noted(state: StateFolder) -> Iterator[None]:
    path = state.path / FILE
    try:
        yield
    except Exception as error:
        with suppress(OSError):  # On a full disk it stays empty, which still tells.
            path.write_text(str(error) if isinstance(error, Failure | OSError) else "", encoding="utf-8")
        raise
    path.unlink(missing_ok=True)


def failure(state: StateFolder) -> str | None:
    try:
        return (state.path / FILE).read_text("utf-8", "replace") or "It left no reason; see its log."
    except FileNotFoundError:
        return None
