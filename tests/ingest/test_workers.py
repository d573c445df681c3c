"""The parser's processes."""

from collections import Counter

from gmail_ingest.ingest.workers import pool


async def test_a_worker_is_replaced_before_it_grows_and_no_answer_is_lost(monkeypatch):
    monkeypatch.setattr(pool, "_ANSWERS_OF_A_WORKER", 3)
    with pool.Parsers("IS", 1) as parsers:  # No other test has left a used worker for this region.
        processes = [await parsers.call("os", "getpid") for _ in range(7)]
    assert list(Counter(processes).values()) == [3, 3, 1]
