"""Parser workers take a third of a second to start, so those of the tests' own process are used again."""

import os
import sys
from collections import defaultdict
from contextlib import contextmanager
from unittest.mock import patch

from gmail_ingest.ingest.workers import pool


@contextmanager
def sharing_workers():
    """A worker depends on its region, and on the interpreter and PYTHONPATH, by which some tests plant faults."""
    spare, start = defaultdict(list), pool._Worker

    def take(phone_region):
        kind = (phone_region, sys.executable, os.environ.get("PYTHONPATH"))
        worker = spare[kind].pop() if spare[kind] else start(phone_region)
        worker.kind = kind
        return worker

    def hand_back(parsers):
        while parsers._idle:
            worker = parsers._idle.pop()
            spare[worker.kind].append(worker)

    try:
        with patch.object(pool, "_Worker", take), patch.object(pool.Parsers, "close", hand_back):
            yield
    finally:
        for workers in spare.values():
            for worker in workers:
                worker.stop()
