"""Keeps glibc from holding memory that the daemon does not use. Other C libraries lack these calls."""

import asyncio
import ctypes

_M_ARENA_MAX = -8
_TRIM_SECONDS = 5


def share_one_heap() -> None:
    """A heap for each thread would cost memory and gain nothing."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


async def return_free_memory() -> None:
    """What large answers and messages have freed comes to over 10 MB."""
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)
    while trim:
        await asyncio.sleep(_TRIM_SECONDS)
        trim(0)
