"""Failures that are expected. Each is one sentence that names the cause and the remedy."""

import errno

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


def disk_is_full(place: object) -> str:
    return f"The disk of {place} is full; make room, or use one with free space."


class Failure(Exception):
    exit_status = 1


class Misconfigured(Failure):
    exit_status = 2


class DatabaseAway(Failure):
    """Passes by itself: nothing was written, so the same work can be tried again."""


class Unknown(Failure):
    """No such contact, message, feed or dead letter."""


class Conflict(Failure):
    """The request is sound, but cannot be met as things stand."""


class Invalid(Failure):
    """A value that the user gave cannot be used."""

    exit_status = 2
