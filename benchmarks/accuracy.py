"""Scores extraction on labelled mail, of which a third is held out from development.

    python -m benchmarks.accuracy development [--errors]
    python -m benchmarks.accuracy held-out
    python -m benchmarks.accuracy link FOLDER

The held-out part gives totals alone: whoever reads its errors turns it into development mail.
"""

import hashlib
import json
import subprocess
import sys
from email.parser import BytesHeaderParser
from email.utils import parseaddr
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from gmail_ingest.contacts.domains import host_of, organization_domain
from tests.support.letters import CORPUS

SOURCES = {"people-2": "rep", "newsletters-2": "newsletter"}


def sender_of(raw, source):
    """What keeps messages on one side: an author's address, or a publisher's domain."""
    name, address = parseaddr(str(BytesHeaderParser().parsebytes(raw)["from"]).lower())
    if " via " in name:  # A list's address stands for many authors.
        return name.partition(" via ")[0].strip("'")
    domain = organization_domain(host_of(address))
    has_one_publisher = source == "newsletter" and domain and not domain.endswith((".gov", ".edu"))
    return domain if has_one_publisher else address


def is_held_out(raw, source):
    return int(hashlib.sha256(sender_of(raw, source).encode(errors="replace")).hexdigest(), 16) % 3 == 0


def link_part(folder, target, *, held_out=False):
    """Makes `target` a labelled folder of one part's messages, and counts them."""
    target.mkdir(parents=True, exist_ok=True)
    rows = []
    for row in (CORPUS / folder / "expected.jsonl").read_text(encoding="utf-8").splitlines():
        message = CORPUS / folder / json.loads(row)["file"]
        if is_held_out(message.read_bytes(), SOURCES[folder]) == held_out:
            rows.append(f"{row}\n")
            (target / message.name).unlink(missing_ok=True)
            (target / message.name).symlink_to(message.resolve())
    (target / "expected.jsonl").write_text("".join(rows), encoding="utf-8")
    return len(rows)


def score(folder, source, *options):
    """The scorer's lines, of which the last is JSON. Standard error is dropped, since it may quote mail."""

    def run(*arguments, stdin=None):
        return subprocess.run([sys.executable, *arguments], input=stdin, capture_output=True, check=True).stdout

    found = run("-m", "gmail_ingest", "extract", "--source", source, folder)
    return run(CORPUS / "score.py", folder, *options, stdin=found).decode().splitlines()


def _report(*, held_out, errors=False):
    for folder, source in SOURCES.items():
        with TemporaryDirectory() as temporary:
            count = link_part(folder, Path(temporary), held_out=held_out)
            *mistakes, last = score(temporary, source, *(["--errors"] if errors and not held_out else []))
        scores = json.loads(last)
        junk = scores.pop("junk_addresses")
        print(*mistakes, f"{folder}: {count} messages, {junk} junk addresses", sep="\n")
        for field in ["all"] if held_out else scores:
            print(f"  {field:<13}", *(f"{name} {value}" for name, value in scores[field].items()), sep="  ")


@click.group(invoke_without_command=True)
@click.pass_context
def main(context):
    if not CORPUS.is_dir():
        print(f"Skipped: the labelled mail is not in {CORPUS}.")
        context.exit()
    if context.invoked_subcommand is None:
        _report(held_out=False)


@main.command()
@click.option("--errors", is_flag=True, help="List each wrong and each missed fact.")
def development(errors):
    """Score the two thirds that the rules may be fitted to."""
    _report(held_out=False, errors=errors)


@main.command("held-out")
def held_out_totals():
    """Score the other third, in total."""
    _report(held_out=True)


@main.command()
@click.argument("target", type=click.Path(path_type=Path))
def link(target):
    """Link the development messages and their labels into TARGET."""
    for folder in SOURCES:
        print(f"{target / folder}: {link_part(folder, target / folder)} messages")


if __name__ == "__main__":
    main()
