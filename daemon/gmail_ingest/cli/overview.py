"""`activity`, `organizations` and `publications`"""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import click

from gmail_ingest.base import clock
from gmail_ingest.base.wording import counted, printable
from gmail_ingest.cli.common import for_instance, print_table, settings_options
from gmail_ingest.cli.contacts.common import read, write

if TYPE_CHECKING:
    from gmail_ingest.store.contacts.changes import Actor
    from gmail_ingest.store.overview.activity import Activity, ActivityType
    from gmail_ingest.store.overview.organization_list import OrganizationDetails
    from gmail_ingest.store.postgres.connection import Connection

_AT_ONCE = 500

_search_option = click.option("--search", "-q", default="", metavar="WORDS", help="Only those with all these words.")
_json_option = click.option("--json", "as_json", is_flag=True, help="One JSON object a line, with the API's keys.")


def _day(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d}" if moment else ""


def _print_json(items: list[object]) -> None:
    import orjson
    from pydantic.alias_generators import to_camel

    for item in items:
        click.echo(orjson.dumps({to_camel(key): value for key, value in vars(item).items()}))


@click.command()
@click.option("--days", type=click.IntRange(1, 36500), default=7, show_default=True, help="How far to look back.")
@click.option(
    "--type",
    "types",
    multiple=True,
    type=click.Choice(["added", "moved", "left", "bounced", "opted_out", "silent", "edited"]),
    help="Only this kind; may be repeated.",
)
@_json_option
@settings_options
def activity(days: int, types: tuple["ActivityType", ...], as_json: bool) -> None:
    """List what changed, newest first and dated by the mail."""
    from gmail_ingest.store.overview.activity import page

    async def every(connection: "Connection") -> list["Activity"]:
        since = clock.now() - timedelta(days)
        items = more = await page(connection, types, _AT_ONCE, since)
        while len(more) == _AT_ONCE:
            more = await page(connection, types, _AT_ONCE, since, after=more[-1].position)
            items += more
        return items

    items = read(every)
    if as_json:
        return _print_json([*items])
    rows = [(_day(item.at), item.type, item.email or item.name, item.author, item.detail) for item in items]
    return print_table(("DATE", "TYPE", "WHO", "BY", "DETAIL"), rows)


@click.command()
@_search_option
@click.option("--silent", is_flag=True, default=None, help="Only those that have gone silent.")
@_json_option
@settings_options
def publications(search: str, silent: bool | None, as_json: bool) -> None:
    """List the newsletters, the one with the latest issue first."""
    from gmail_ingest.contacts.publications import how_often
    from gmail_ingest.store.overview.publication_list import PublicationFilter, page

    items = [
        item for item, _ in read(lambda connection: page(connection, PublicationFilter(search, silent), None, None))
    ]
    if as_json:
        return _print_json([*items])
    rows = [
        (item.name, item.issues, how_often(item.usual_interval_seconds), _day(item.last_issue_at), "yes" * item.silent)
        for item in items
    ]
    return print_table(("NAME", "ISSUES", "USUAL INTERVAL", "LAST ISSUE", "SILENT"), rows)


@click.group()
@settings_options
def organizations() -> None:
    """List, rename or join organizations. Each is named by its domain."""


@organizations.command("list")
@_search_option
@_json_option
@settings_options
def list_organizations(search: str, as_json: bool) -> None:
    """List the organizations, the one with most contacts first."""
    from gmail_ingest.store.overview.organization_list import page

    items = [item for item, _ in read(lambda connection: page(connection, search, "-contacts", None, None))]
    if as_json:
        return _print_json([*items])
    rows = [(item.id, " ".join([item.domain, *item.joined_domains]), item.contacts, item.name) for item in items]
    return print_table(("ID", "DOMAINS", "CONTACTS", "NAME"), rows)


@organizations.command()
@click.argument("domain")
@click.argument("name", nargs=-1)
@click.option("--revert", is_flag=True, help="Go back to what the mail says.")
@settings_options
def rename(domain: str, name: tuple[str, ...], revert: bool) -> None:
    """Name an organization, for everybody there whose own organization you have not edited."""
    from gmail_ingest.store.contacts import organizations as stored
    from gmail_ingest.store.overview.organization_list import details

    if revert == bool("".join(name).strip()):
        raise click.UsageError("Give either a name or --revert.")

    async def work(connection: "Connection", actor: "Actor", _: object) -> "OrganizationDetails":
        await stored.rename(connection, number := await stored.id_of(connection, domain), " ".join(name), actor)
        return await details(connection, number)

    done = write(work)
    people = "Its people keep their own offices" if done.many_offices else f"It has {counted(done.contacts, 'contact')}"
    click.echo(printable(f"{done.domain} is now {done.name}. {people}."))


@organizations.command()
@click.argument("kept")
@click.argument("other")
@settings_options
def join(kept: str, other: str) -> None:
    """Count the people at the domain OTHER towards the organization at KEPT."""
    from gmail_ingest.store.contacts import organizations as stored

    async def work(connection: "Connection", actor: "Actor", _: object) -> str:
        kept_id, other_id = await stored.id_of(connection, kept), await stored.id_of(connection, other)
        return await stored.join(connection, kept_id, other_id, actor)

    joined = write(work)
    click.echo(
        for_instance(printable(f"Joined {joined}; `gmail-ingest organizations split {joined}` takes that back."))
    )


@organizations.command()
@click.argument("domain")
@settings_options
def split(domain: str) -> None:
    """Undo the joining of a domain."""
    from gmail_ingest.store.contacts import organizations as stored

    write(lambda connection, actor, _: stored.split(connection, domain, actor))
    click.echo(printable(f"{domain} is an organization of its own again."))
