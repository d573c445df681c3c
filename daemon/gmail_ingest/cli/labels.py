"""`label-utils`"""

import asyncio
import json
from functools import partial

import click

from gmail_ingest.base.wording import printable
from gmail_ingest.cli.common import current_settings, print_table, settings_options
from gmail_ingest.cli.gmail_calls import with_gmail
from gmail_ingest.polling.gmail_access import with_retries
from gmail_ingest.settings.model import Settings
from gmail_labels.client import Gmail
from gmail_labels.errors import NeedsOperator
from gmail_labels.labels import Label, resolve_label


@click.command("label-utils")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON array.")
@settings_options
def command(as_json: bool) -> None:
    """List the mailbox's labels with their ids and message counts, and mark the configured two."""
    settings = current_settings()
    counts = with_gmail(settings, _count_labels)
    feeds = _feeds_by_label(settings, list(counts))
    if as_json:
        entries = [
            {
                "id": label.id,
                "name": label.name,
                "messageCount": count,
                "system": label.is_system,
                "feeds": feeds[label],
            }
            for label, count in counts.items()
        ]
        click.echo(json.dumps(entries))
        return
    print_table(
        ("ID", "NAME", "MESSAGES", "FEED"),
        [(label.id, label.name, count, ", ".join(feeds[label])) for label, count in counts.items()],
    )
    if not any(feed.label for feed in settings.feeds):
        click.echo("\nPut a label's name or id in REP_LABEL_ID, NEWSLETTER_LABEL_ID or both.", err=True)


async def _count_labels(gmail: Gmail) -> dict[Label, int]:
    """The mailbox's own labels first, by name."""

    async def count(label: Label) -> int | None:
        try:
            return await with_retries(partial(gmail.label_count, label.id))
        except NeedsOperator as error:
            if error.code == "label_missing":  # Deleted since it was listed.
                return None
            raise

    labels = sorted(await with_retries(gmail.labels), key=lambda label: (label.is_system, label.name.casefold()))
    counts = await asyncio.gather(*map(count, labels))
    return {label: number for label, number in zip(labels, counts, strict=True) if number is not None}


def _feeds_by_label(settings: Settings, labels: list[Label]) -> dict[Label, list[str]]:
    feeds: dict[Label, list[str]] = {label: [] for label in labels}
    for feed in settings.feeds:
        try:
            if feed.label:
                feeds[resolve_label(feed.label, labels)].append(feed.source)
        except NeedsOperator as error:
            click.echo(printable(f"{feed.label_setting}: {error}"), err=True)
    return feeds
