"""The worker process: answers lists of jobs until its parent goes away."""

import gc
import pickle
import signal
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress

from gmail_ingest.base.garbage import collecting_seldom
from gmail_ingest.contacts.claims import Claim
from gmail_ingest.extract.message import extract
from gmail_ingest.ingest.workers.jobs import Job, Parsed, TextRequest, WorkerCall, pack, unpack
from gmail_ingest.mail.mime.attachments import without_unread_parts
from gmail_ingest.mail.mime.display import read_for_display
from gmail_ingest.mail.mime.reader import Mail, read_mail
from gmail_ingest.mail.problems import Reason, Unreadable

_HEADER_CHARACTERS = 500


def parse(job: Job, phone_region: str) -> Parsed:
    if job.text:
        return _text_alone(job.raw, job.text)
    parsed, mail = _read(job, phone_region)
    if not job.erased:
        return parsed
    from gmail_ingest.ingest.erasing.screening import screen_reading  # Most installations have erased nobody.

    return screen_reading(parsed, job.raw, job.source, job.erased, mail)


def _read(job: Job, phone_region: str) -> tuple[Parsed, Mail | None]:
    try:
        mail = read_mail(job.raw)
        parsed = Parsed(
            sender=mail.sender.email,
            sender_name=mail.sender.name[:_HEADER_CHARACTERS] or None,
            subject=mail.subject[:_HEADER_CHARACTERS] or None,
            date=mail.date,
            problem=mail.damage,
        )
    except Exception as error:
        parsed = Parsed(problem=_as_problem(error))
        with suppress(Exception):  # Given a sender the rest may read.
            mail = read_mail(b"From: nobody@nowhere.example\n" + job.raw)
            parsed.subject, parsed.date = mail.subject[:_HEADER_CHARACTERS] or None, mail.date
        return parsed, None
    try:
        extraction = extract(mail, job.source, phone_region, sent=job.sent)
    except Exception as error:
        parsed.problem = _as_problem(error)
        return parsed, None
    parsed.claims = extraction.claims
    parsed.publication = extraction.publication
    if job.pack and not parsed.problem:
        parsed.packed = pack(without_unread_parts(mail.root, job.raw))
    return parsed, mail


def _text_alone(data: bytes, request: TextRequest) -> Parsed:
    with suppress(Exception):
        if found := read_for_display(unpack(data) if request.is_packed else data, is_cut=request.is_cut):
            return Parsed(readable=found._replace(text=found.text[: request.characters]))
    return Parsed()


def _as_problem(error: Exception) -> Unreadable:
    if isinstance(error, Unreadable):
        return error
    # Its text may quote the mail, so its type and place stand in.
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" in {trace.tb_frame.f_code.co_name}, line {trace.tb_lineno}" if trace else ""
    return Unreadable(Reason.EXTRACTOR_ERROR, f"{type(error).__name__}{place}")


def _sharing_claims(answers: Iterable[object]) -> list[object]:
    """Where several messages say the same of an address, they get one list, which is then pickled once."""
    shared: dict[tuple[Claim, ...], list[Claim]] = {}
    results = []
    for answer in answers:
        if isinstance(answer, Parsed) and answer.claims:
            answer.claims = {key: shared.setdefault(tuple(said), said) for key, said in answer.claims.items()}
        results.append(answer)
    return results


def serve(parent: socket.socket, phone_region: str, seconds: int) -> None:
    def answer_in_time(job: Job | WorkerCall) -> object:
        signal.alarm(seconds)  # Kills even inside C code, and even after the parent has died.
        result = job.run() if isinstance(job, WorkerCall) else parse(job, phone_region)
        signal.alarm(0)
        return result

    # The parent decides when to stop, so that the message in hand is finished.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    gc.freeze()
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError), parent.makefile("rwb") as channel:
        while True:
            with collecting_seldom():
                pickle.dump(_sharing_claims(map(answer_in_time, pickle.load(channel))), channel)
            channel.flush()


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], int(sys.argv[3]))
