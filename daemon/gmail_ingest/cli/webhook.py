"""`webhook`"""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from gmail_ingest.base import clock
from gmail_ingest.base.wording import counted, printable, spoken
from gmail_ingest.cli.common import current_settings, for_instance, print_table, settings_options
from gmail_ingest.cli.contacts.common import read, write

if TYPE_CHECKING:
    from gmail_ingest.outlets.webhook.receiver import WebhookReceiver

_CONTACT_ID = click.IntRange(1, 2**63 - 1)
_REFUSED_SHOWN = 50


@click.group("webhook")
@settings_options
def command() -> None:
    """Show, test or repeat what the contact webhook sends."""


@command.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@settings_options
def status(as_json: bool) -> None:
    """Show how far the receiver has got, and the changes that it refused."""
    from pydantic.alias_generators import to_camel

    from gmail_ingest.outlets.webhook.receiver import receiver_of
    from gmail_ingest.outlets.webhook.status import OFF, status_of
    from gmail_ingest.store.webhook import sent_events

    receiver = receiver_of(current_settings())
    found = read(lambda db: status_of(db, receiver, clock.now())) if receiver else OFF
    if as_json:
        fields = {to_camel(name): value for name, value in asdict(found).items()}
        click.echo(json.dumps(fields, default=lambda time: time.isoformat()))
        return
    click.echo(printable(found.sentence))
    if not receiver:
        return
    click.echo(f"\nContacts   {f'the list {printable(found.list_name)}' if found.list_name else 'all'}")
    click.echo(f"Sender     {found.sender or 'no daemon is running with this address'}")
    click.echo(f"Waiting    {found.waiting:,}{f', for {spoken(found.lag_seconds)}' if found.waiting else ''}")
    click.echo(f"Last sent  {f'{found.delivered_at:%Y-%m-%d %H:%M:%S} UTC' if found.delivered_at else 'never'}")
    if found.refused:
        refused = read(lambda db: sent_events.refused(db, receiver.id, None, _REFUSED_SHOWN))
        click.echo()
        print_table(
            ("CONTACT", "ADDRESS", "EVENT", "ANSWER", "WEBHOOK-ID"),
            [(event.contact_id, event.email, event.type, event.error, event.event_id) for event in refused],
        )
        click.echo(for_instance(f"\n`gmail-ingest webhook retry` sends {'it' if found.refused == 1 else 'all'} again."))


@command.command("test")
@settings_options
def send_test() -> None:
    """Send a signed event of the type webhook.test, which holds no contact."""
    import asyncio

    asyncio.run(_receiver().send_test())
    click.echo("The receiver took the test event.")


@command.command()
@click.argument("contact_ids", nargs=-1, type=_CONTACT_ID)
@settings_options
def retry(contact_ids: tuple[int, ...]) -> None:
    """Send the refused changes again, all or those of these contacts, and end any wait for a failing receiver."""
    from gmail_ingest.outlets.webhook import status

    receiver = _receiver()
    count = read(lambda db: status.retry(db, receiver, list(contact_ids) or None))
    if count:
        click.echo(f"{counted(count, 'refused change')} will be sent again{_when(receiver)}.")
    else:
        click.echo(f"No {'such ' * bool(contact_ids)}change is set aside. What waits will be tried{_when(receiver)}.")


@command.command()
@click.option(
    "--up-to-id",
    type=_CONTACT_ID,
    metavar="ID",
    help="The highest contact id that the receiver holds. It is told to remove those up to it that are not listed.",
)
@settings_options
def resend(up_to_id: int | None) -> None:
    """Send every contact again, with new event ids."""
    from gmail_ingest.outlets.webhook import status

    receiver = _receiver()
    write(lambda db, actor, _settings: status.resend(db, receiver, actor.now, up_to_id or 0))
    click.echo(f"Every contact will be sent again{_when(receiver)}.")


def _receiver() -> "WebhookReceiver":
    from gmail_ingest.base.errors import Misconfigured
    from gmail_ingest.outlets.webhook.receiver import receiver_of
    from gmail_ingest.outlets.webhook.status import OFF

    if not (receiver := receiver_of(current_settings())):
        raise Misconfigured(OFF.sentence)
    return receiver


def _when(receiver: "WebhookReceiver") -> str:
    from gmail_ingest.store.webhook import progress

    return " now" if read(lambda db: progress.sender(db, receiver.id)) else " when the daemon next runs"
