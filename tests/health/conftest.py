import json

import pytest

from gmail_ingest.health.monitors import DEFAULTS
from tests.health.receiver import Receiver


@pytest.fixture
def receiver(environment):
    with Receiver() as listening:
        environment["ALERT_WEBHOOK_URL"] = listening.url
        yield listening


@pytest.fixture
def use_monitors(environment, tmp_path):
    """Writes MONITORS_FILE, from the names of defaults and from what to change in each or to make it of."""

    def write(**changes):
        defaults = {monitor["name"]: monitor for monitor in json.loads(DEFAULTS.read_text())["monitors"]}
        monitors = [
            defaults.get(name, {"name": name, "severity": "SEV-2", "message": "Look into it."}) | change
            for name, change in changes.items()
        ]
        (path := tmp_path / "monitors.json").write_text(json.dumps({"monitors": monitors}))
        environment["MONITORS_FILE"] = str(path)
        return path

    return write
