"""The governor over many simulated minutes, on an event loop whose clock jumps instead of waiting."""

import asyncio
import random
import selectors
from types import SimpleNamespace

import pytest

from gmail_labels import quota
from gmail_labels.quota import Governor


class JumpingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout + 0.001 if timeout else 0  # Real timers fire late.
        return super().select(0)


@pytest.fixture
def simulate(monkeypatch):
    selector = JumpingSelector()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    monkeypatch.setattr(quota, "time", SimpleNamespace(monotonic=loop.time))
    yield loop.run_until_complete
    loop.close()


async def demand(governor, seconds, callers):
    """Each caller is (price, pause between its calls). Returns (time, price, wait) of what was sent."""
    loop, sent = asyncio.get_running_loop(), []

    async def call(units, pause):
        while True:
            asked = loop.time()
            await governor.acquire(units)
            governor.record(units)
            sent.append((loop.time(), units, loop.time() - asked))
            await asyncio.sleep(pause)

    tasks = [asyncio.create_task(call(*caller)) for caller in callers]
    await asyncio.sleep(seconds)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    return sent


def peak_at_server(sent):
    travel = random.Random(1)
    arrivals = [(at + travel.uniform(0, 0.9), units) for at, units, _ in sent]
    return max(sum(units for at, units in arrivals if start <= at <= start + 60) for start, _ in arrivals)


FOUR_FETCHERS = [(60, 0.3)] * 4


@pytest.mark.parametrize("limit", [180, 181, 600, 6000, 15_000])
def test_no_window_exceeds_the_quota_across_idleness_and_quick_restarts(simulate, limit):
    async def run():
        callers = [*FOUR_FETCHERS, (2, 1), (5, 0.3), (20, 2)]
        governor = Governor(limit, 60)
        await asyncio.sleep(300)
        sent = await demand(governor, 130, callers)
        for _ in range(100):
            sent += await demand(Governor(limit, 60), 0.7, callers)
        return sent

    assert limit / 2 < peak_at_server(simulate(run())) <= limit


def test_sustained_demand_uses_at_least_95_percent(simulate):
    governor = Governor(6000, 60)
    sent = simulate(demand(governor, 300, [*FOUR_FETCHERS, (2, 15)]))
    assert sum(units for _, units, _ in sent) >= 0.95 * 6000 * 5
    assert 5700 <= governor.units_used() <= 6000
    assert max(wait for _, units, wait in sent if units == 2) < 3
    simulate(asyncio.sleep(61))
    assert governor.units_used() == 0


def test_frequent_polls_do_not_starve_fetches_at_the_least_quota(simulate):
    sent = simulate(demand(Governor(180, 60), 600, [(60, 0), (2, 0.1)]))
    assert sum(units == 60 for _, units, _ in sent) >= 6
    assert sum(units == 2 for _, units, _ in sent) >= 6


def test_a_huge_quota_adds_no_wait(simulate):
    sent = simulate(demand(Governor(10**8, 60), 10, [(60, 0.01)]))
    assert sum(wait for _, _, wait in sent) < 0.01


async def test_the_client_keeps_to_the_governors_pace(connect, standin, mailbox):
    client, ids = connect(units_per_minute=6000), [mailbox.add(b"x") for _ in range(3)]
    await asyncio.gather(*map(client.fetch, ids))
    assert standin.peak_units(1) <= 120
