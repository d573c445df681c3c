"""Exports and imports in the test's own process."""

import csv
import io
import tempfile
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from gmail_ingest.contact_import.importing import import_contacts
from gmail_ingest.contact_import.reading import ContactFiles
from gmail_ingest.contact_import.report import ContactFile, ImportOptions
from gmail_ingest.outlets.export import FORMATS
from gmail_ingest.store.contacts import contacts


async def exported(database, format_name="csv"):
    batches = contacts.batches(database, contacts.ContactFilter())
    return b"".join([chunk async for chunk in FORMATS[format_name].chunks(batches)])


@contextmanager
def as_files(*contents):
    with ExitStack() as files:
        opened = []
        for number, data in enumerate(contents):
            file = files.enter_context(tempfile.TemporaryFile(buffering=0))
            file.write(data.encode() if isinstance(data, str) else data)
            opened.append(ContactFile(f"list{number or ''}", file.fileno()))
        yield opened


async def _read_here(files, options):
    reader = ContactFiles(files, options)
    yield reader.layouts, reader.digest
    yield list(reader.rows())


async def bring(database, *contents, **options):
    """Without the reading process, whose start would be most of each test's time."""
    with as_files(*contents) as files, patch("gmail_ingest.contact_import.importing.read_apart", _read_here):
        return await import_contacts(database, files, ImportOptions("US", **options), "ana")


def csv_rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def csv_bytes(rows, encoding="utf-8", delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode(encoding, "replace")
