"""The docs' SQL and examples, and the Prometheus rules, do what they say."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gmail_ingest.base import clock
from gmail_ingest.health.catalog import SIGNALS
from gmail_ingest.health.monitors import load_monitors
from gmail_ingest.store.runs import runs
from tests.health.simulation import DAY, simulated
from tests.support.letters import NO_SENDER, numbered, signed
from tests.support.storing import take_in

ROOT = Path(__file__).resolve().parents[2]
SQL_PAGE, MONITORING_PAGE, RUNBOOK = ((ROOT / f"docs/{n}.md").read_text() for n in ("sql", "monitoring", "runbook"))


async def test_the_documented_queries(database, sql):
    for raw in (signed(), numbered(1), NO_SENDER, NO_SENDER + b"Again."):
        await take_in(database, raw)
    now = clock.now()
    history = [
        ("poll", "success", now - 7 * DAY, runs.Tally(processed=10)),
        ("poll", "success", now, runs.Tally(processed=3, quarantined=1, added=2)),
        ("poll", "error", now, runs.Tally()),
        ("import", "success", now, runs.Tally(processed=500)),
    ]
    await runs.record(sql, [runs.Run(None, "rep", *run[:3], 1, run[3], 0) for run in history])

    queries = re.findall(r"### (.+)\n\n```sql\n([^`]+)```", SQL_PAGE)
    assert len(queries) == SQL_PAGE.count("```sql")
    found = {heading: [tuple(row) for row in await sql.fetch(query)] for heading, query in queries}
    assert [row[-2:] for row in found["People with a phone number"]] == [("kim@acme.example", "+12025550143")]
    assert [row[2:] for row in found["Throughput by day"]] == [(3, 1, 2, 75, 2, 1), (10, 0, 0, 100, 1, 0)]
    assert [row[2:] for row in found["Throughput from week to week"]] == [(3, -7), (10, None)]
    assert [row[:4] for row in found["Dead letters by reason"]] == [("no_sender", "rep", 2, 2)]


@pytest.mark.parametrize("relation", ["contacts", "ingestion_runs", "dead_letters"])
async def test_every_public_column_is_documented(database, sql, relation):
    section = SQL_PAGE.partition(f"\n## {relation}\n")[2].partition("\n## ")[0]
    documented = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]+)", section, re.MULTILINE)))
    columns = (await sql.prepare(f"SELECT * FROM {relation}")).get_attributes()
    assert sorted(documented) == sorted(column.name for column in columns)


def test_every_monitor_and_signal_is_documented_and_the_example_is_sound(tmp_path):
    for monitor in load_monitors(None):
        assert f"\n## {monitor.name}\n\n{monitor.severity}.".lower() in RUNBOOK.lower()
        assert f"| `{monitor.name}` | {monitor.severity} |" in MONITORING_PAGE
    for name, signal in SIGNALS.items():
        scope = "feed" if signal.per_feed else "mailbox"
        assert f"| `{name}` | {scope} |{' yes' * signal.rests} |" in MONITORING_PAGE
    (path := tmp_path / "example.json").write_text(MONITORING_PAGE.split("```json")[1].partition("```")[0])
    assert load_monitors(path)[0].signal == "dlq_size"


async def test_the_rules_name_metrics_that_are_exported(environment):
    async with simulated(environment) as world:
        exported = set(re.findall(r"^gmail_ingest_\w+", (await world.watch.metrics()).decode(), re.MULTILINE))
    named = set(re.findall(r"gmail_ingest_\w+", (ROOT / "monitoring/prometheus-rules.yml").read_text()))
    assert set() < named <= exported


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_the_prometheus_rules():
    subprocess.run(["promtool", "check", "rules", ROOT / "monitoring/prometheus-rules.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", Path(__file__).with_name("prometheus-cases.yml")], check=True)
