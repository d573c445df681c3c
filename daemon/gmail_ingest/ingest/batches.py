"""Cuts a stream of filed messages into batches, reading ahead in a thread."""

import asyncio
from collections.abc import AsyncIterator, Iterator

from gmail_ingest.ingest.workers.jobs import BATCH_BYTES, BATCH_MESSAGES
from gmail_ingest.mail.files.mail_files import FiledMessage

_FIRST_BATCH_MESSAGES = 64


async def in_batches(messages: Iterator[FiledMessage]) -> AsyncIterator[list[FiledMessage]]:
    """Batches start small, so that a short input too reaches every core."""
    most = _FIRST_BATCH_MESSAGES
    while batch := await asyncio.to_thread(_take, messages, most):
        yield batch
        del batch  # It may be large, and so may the next.
        most = min(most * 3 // 2, BATCH_MESSAGES)


def _take(messages: Iterator[FiledMessage], most: int) -> list[FiledMessage]:
    batch, size = [], 0
    for message in messages:
        batch.append(message)
        size += message.size
        if len(batch) == most or size >= BATCH_BYTES:
            break
    return batch
