"""MONITORS_FILE as operators write it, and what their own monitors do."""

import errno
import json
from datetime import timedelta

import pytest

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.health import alert_state
from gmail_ingest.health.catalog import SIGNALS
from gmail_ingest.health.monitors import DEFAULTS, load_monitors
from tests.health.simulation import HOUR, MINUTE, SECOND, simulated


def refusal(path):
    with pytest.raises(Misconfigured) as raised:
        load_monitors(path)
    return str(raised.value)


def test_the_printed_defaults_are_a_sound_file(program, tmp_path):
    (path := tmp_path / "mine.json").write_text(program.run("monitors").stdout)
    assert load_monitors(path) == load_monitors(None)
    assert "No mistakes" in program.run("monitors", "--check", path).stdout
    assert "Cannot read" in program.run("monitors", "--check", "none.json", status=2).stderr


def test_a_description_is_optional_and_every_default_has_one(use_monitors):
    assert all(monitor.description for monitor in load_monitors(None))
    assert load_monitors(use_monitors(mine={"signal": "backlog", "thresholds": {"warning": 5}}))[0].description is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (path := tmp_path / "m.json").write_text(DEFAULTS.read_text(), encoding=encoding, newline="\r\n")
    assert load_monitors(path) == load_monitors(None)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'{"monitors": [\n  {"name": "a" "signal": "b"}]}', "line 2, column 16"),
        (b"", "line 1, column 1"),
        (b'{"monitors": []}', "holds no monitors"),
        (b'[{"name": "caf\xe9"}]', "not UTF-8"),
        (b"[7]", "monitor 1, as a whole"),
        (b'[{"name": "a", "name": "b"}]', "name: is given twice"),
        (b'[{"thresholds": {"warning": 1, "warning": 2}}]', "thresholds: warning is given twice"),
        (b'{"monitors": [], "monitors": []}', "monitors: is given twice"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * 1_000_001, "over 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, content, said):
    (path := tmp_path / "m.json").write_bytes(content)
    assert said in refusal(path)


def test_all_mistakes_are_named_at_once_with_their_place(use_monitors):
    path = use_monitors(
        disk_low={"thresholds": {"warning": 1, "critical": 2}, "renotify_intervall": 5, "source_id": "rep"},
        quarantine_rate={"window": 24, "thresholds": {"critical": "5%"}},
        token_revoked={"thresholds": {"critical": 1}, "notify_no_data": "no", "min_messages": 3},
        tier_missed={"window": None, "renotify_interval": float("nan"), "tags": "a,b"},
        mine={"name": "disk_low", "signal": "dlq_sise"},
    )
    lines = refusal(path).splitlines()
    assert lines[0].startswith("Mend these 14 mistakes")
    for start in (
        'monitor 1 ("disk_low"), "renotify_intervall": is not a key; you may mean renotify_interval',
        'monitor 1 ("disk_low"), thresholds: for free_disk_gb, warning must be above critical',
        'monitor 2 ("quarantine_rate"), window: write a time with its unit',
        'monitor 3 ("token_revoked"), thresholds: sign_in_refused is never above 1',
        'monitor 4 ("tier_missed"), window: tier_missed_percent is measured over a window',
        'monitor 5 ("disk_low"), signal: "dlq_sise" is not a signal; you may mean dlq_size',
        'monitor 5 ("disk_low"), thresholds: is missing',
        'monitor 5 ("disk_low"), name: an earlier monitor has it too',
    ):
        assert any(line.strip().startswith(start) for line in lines), start


@pytest.mark.parametrize("window", ["90m", "1.5h", "90 minutes", "5400s", "5400 secs", " 90 MIN "])
def test_windows_as_people_type_them(use_monitors, window):
    (monitor,) = load_monitors(use_monitors(tier_missed={"window": window, "severity": "sev 1"}))
    assert (monitor.window, monitor.severity) == (timedelta(minutes=90), "SEV-1")


async def test_every_signal_can_be_watched(environment, use_monitors):
    never = {name: 1e-9 if signal.low_is_bad else min(signal.most - 0.5, 1e9) for name, signal in SIGNALS.items()}
    use_monitors(**{name: {"signal": name, "window": "1h", "thresholds": {"critical": never[name]}} for name in never})
    async with simulated(environment, NEWSLETTER_ENABLED="false") as world:
        world.send(count=3)
        await world.run(30 * SECOND, most=1)
        world.skip(5 * SECOND)
        await world.evaluate()
        values = {monitor.name: monitor.value for monitor in (await world.watch.report()).monitors}
    assert values == dict.fromkeys(SIGNALS, 0) | {
        **{signal: None for signal in SIGNALS if signal.startswith("webhook")},  # It is off.
        "backlog": 1,
        "new_messages": 2,
        "oldest_waiting_seconds": 20,
        "watermark_stalled_seconds": 5,
        "watermark_age_seconds": 35,
        "discovery_latency_seconds": 15,
        "receipt_latency_seconds": 30,
        "free_disk_gb": 20,
    }


async def test_a_breach_must_last_its_window_and_a_warning_can_turn_critical(environment, use_monitors):
    thresholds = {"warning": 10, "critical": 20}
    use_monitors(queue={"signal": "backlog", "window": "5m", "thresholds": thresholds, "source_id": "rep"})
    async with simulated(environment) as world:
        world.fetching = False
        world.send("newsletter", 30)
        for severity in ("warning", "SEV-2"):
            world.send(count=11)
            await world.run(5 * MINUTE)
            assert severity not in [alert.severity for alert in world.watch.alerts]
            await world.run(15 * SECOND)
            assert [alert.severity for alert in world.watch.alerts] == [severity]
        await world.run(HOUR, step=HOUR)
        assert world.told == [("queue", "rep", "firing")] * 2


async def test_a_lack_of_data_is_told_only_where_asked(environment, use_monitors):
    use_monitors(quarantine_rate={"notify_no_data": True, "source_id": "rep"}, tier_missed={})
    async with simulated(environment) as world:
        await world.run(10 * MINUTE, step=MINUTE)
        assert "has no data" in world.watch.alerts[0].message
        world.send(count=20)
        await world.run(MINUTE)
        assert world.told == [("quarantine_rate", "rep", "firing"), ("quarantine_rate", "rep", "recovered")]


async def test_alert_state_is_saved_on_a_full_disk(environment, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    async with simulated(environment) as world:
        path = world.poller.settings.state_path / "alerts.json"
        size = path.stat().st_size
        monkeypatch.setattr(alert_state, "write_private", no_space)
        world.disk.free = 0
        await world.run(MINUTE)
        await world.restart()
        await world.run(MINUTE)
        assert world.told == [("disk_low", None, "firing")]
        assert path.stat().st_size == size


@pytest.mark.parametrize("damage", ['{"incidents": {"mail', "[]", json.dumps({"incidents": {"a": {"x": 1}}})])
async def test_damaged_alert_state_costs_one_repeat_at_most(environment, damage):
    async with simulated(environment) as world:
        world.disk.free = 0
        await world.run(MINUTE)
        (world.poller.settings.state_path / "alerts.json").write_text(damage)
        for _ in range(2):
            await world.restart()
            await world.run(MINUTE)
        assert world.told == [("disk_low", None, "firing")] * 2
