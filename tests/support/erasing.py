"""Erasing somebody, with the workers' part done in the test's own process."""

from gmail_ingest.contacts.erasure_marks import Marks
from gmail_ingest.ingest.erasing.erasure import Erasure
from gmail_ingest.ingest.erasing.finder import Finder
from gmail_ingest.ingest.erasing.findings import NOBODY, Finding, Heading
from gmail_ingest.ingest.erasing.screening import screen_message
from gmail_ingest.ingest.workers.jobs import WorkerCall
from gmail_ingest.ingest.workers.pool import Parsers
from gmail_ingest.settings.loading import load_settings


class CallsInProcess(Parsers):
    async def call(self, module, function, *arguments):
        return WorkerCall(module, function, arguments).run()


def erasure_of(environment, database, *emails):
    return Erasure(load_settings(environment), database, CallsInProcess("US", 1), emails)


async def erase(environment, database, *emails):
    return await erasure_of(environment, database, *emails).carry_out("ana", None)


def holds(raw, email, mail=None):
    """Whether erasing that address would find it in this message."""
    found = screen_message(Finder([Marks.of([email])]), Heading(), raw, NOBODY, is_newsletter=False, mail=mail)
    return found.finding is Finding.MENTION
