"""Floors on real mail, which is kept outside the repository."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.letters import CORPUS, needs_corpus

pytestmark = needs_corpus


def run(*arguments, stdin=None):
    return subprocess.run([sys.executable, *arguments], input=stdin, capture_output=True, check=True).stdout


def extracted(source, folder):
    return run("-m", "gmail_ingest", "extract", "--source", source, CORPUS / folder)


@pytest.mark.parametrize(("source", "folder", "floor"), [("rep", "people", 0.97), ("newsletter", "newsletters", 0.95)])
def test_scores(source, folder, floor):
    scores = json.loads(run(CORPUS / "score.py", CORPUS / folder, stdin=extracted(source, folder)))
    assert scores["all"]["f1"] >= floor
    assert scores["all"]["precision"] >= 0.97
    assert scores["junk_addresses"] == 0


def test_the_sender_is_read_from_other_parsers_test_messages():
    def senders(lines):
        return {Path(row["file"]).name: row["from"] for row in map(json.loads, lines.splitlines())}

    assert senders(extracted("rep", "mime")) == senders((CORPUS / "mime" / "expected.jsonl").read_bytes())
