"""The worker process: answers lists of jobs until its parent goes away."""

import gc
import pickle
import signal
import socket
import sys
from contextlib import suppress

import zstandard

from gmail_ingest.extract.message import extract
from gmail_ingest.ingest.workers.jobs import Job, Parsed, TextRequest, unpack, unparsed
from gmail_ingest.mail.mime.address_scan import named_addresses
from gmail_ingest.mail.mime.attachments import without_unread_parts
from gmail_ingest.mail.mime.display import read_for_display
from gmail_ingest.mail.mime.reader import read_mail
from gmail_ingest.mail.problems import Reason, Unreadable

_HEADER_CHARACTERS = 500
_compressor = zstandard.ZstdCompressor(level=1)


def parse(job: Job, phone_region: str) -> Parsed:
    if job.text:
        return _text_alone(job.raw, job.text)
    try:
        mail = read_mail(job.raw)
        parsed = Parsed(
            sender=mail.sender.email,
            sender_name=mail.sender.name[:_HEADER_CHARACTERS] or None,
            subject=mail.subject[:_HEADER_CHARACTERS] or None,
            date=mail.date,
            named=named_addresses(mail, in_attachments=mail.damage is not None),
            problem=mail.damage,
        )
    except Exception as error:
        parsed = unparsed(job.raw, _as_problem(error))
        with suppress(Exception):  # Given a sender the rest may read, and erasure must see encoded parts too.
            mail = read_mail(b"From: nobody@nowhere.example\n" + job.raw)
            parsed.named |= named_addresses(mail)
            parsed.subject, parsed.date = mail.subject[:_HEADER_CHARACTERS] or None, mail.date
        return parsed
    try:
        extraction = extract(mail, job.source, phone_region, sent=job.sent)
    except Exception as error:
        parsed.problem = _as_problem(error)
        with suppress(Exception):
            parsed.named |= named_addresses(mail)  # A dead letter keeps them.
        return parsed
    parsed.claims = extraction.claims
    parsed.named.update(extraction.claims)
    parsed.publication = extraction.publication
    if parsed.problem:
        parsed.named |= unparsed(job.raw, parsed.problem).named
    elif job.pack:
        parsed.packed = _compressor.compress(without_unread_parts(mail.root, job.raw))
    return parsed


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


def serve(parent: socket.socket, phone_region: str, seconds: int) -> None:
    def parse_in_time(job: Job) -> Parsed:
        signal.alarm(seconds)  # Kills even inside C code, and even after the parent has died.
        parsed = parse(job, phone_region)
        signal.alarm(0)
        return parsed

    # The parent decides when to stop, so that the message in hand is finished.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    gc.freeze()
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError), parent.makefile("rwb") as channel:
        while True:
            pickle.dump(list(map(parse_in_time, pickle.load(channel))), channel)
            channel.flush()


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2], int(sys.argv[3]))
