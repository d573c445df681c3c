import asyncio
import inspect
import time


def wait_for(condition, seconds=30):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"not true within {seconds} s: {inspect.getsource(condition).strip()}"
        time.sleep(0.02)
    return value


async def eventually(condition, seconds=30):
    """The same on the event loop, for a condition that may need awaiting."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value := (await value if inspect.isawaitable(value) else value):
            return value
        assert time.monotonic() < deadline, f"not true within {seconds} s: {inspect.getsource(condition).strip()}"
        await asyncio.sleep(0.02)
