"""Floors on real mail, which is kept outside the repository."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.accuracy import SOURCES, link_part, score
from tests.support.letters import CORPUS, needs_corpus

pytestmark = needs_corpus


@pytest.mark.parametrize(
    ("folder", "f1", "precision", "junk"), [("people-2", 0.985, 0.99, 0), ("newsletters-2", 0.93, 0.95, 0)]
)
def test_scores_on_the_development_part(folder, f1, precision, junk, tmp_path):
    link_part(folder, tmp_path)
    scores = json.loads(score(tmp_path, SOURCES[folder])[-1])
    assert scores["all"]["f1"] >= f1
    assert scores["all"]["precision"] >= precision
    assert scores["junk_addresses"] <= junk


def test_the_sender_is_read_from_other_parsers_test_messages():
    def senders(lines):
        return {Path(row["file"]).name: row["from"] for row in map(json.loads, lines.splitlines())}

    found = subprocess.run(
        [sys.executable, "-m", "gmail_ingest", "extract", CORPUS / "mime"], capture_output=True, check=True
    )
    assert senders(found.stdout) == senders((CORPUS / "mime" / "expected.jsonl").read_bytes())
