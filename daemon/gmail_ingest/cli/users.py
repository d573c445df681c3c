"""`users`"""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from gmail_ingest.base import clock
from gmail_ingest.base.users import Role, User, checked_name, new_token, token_hash
from gmail_ingest.cli.common import author_name, current_settings, print_table, settings_options, with_database

if TYPE_CHECKING:
    from gmail_ingest.store.postgres.database import Database


@click.group("users")
@settings_options
def command() -> None:
    """Add, list or remove the users of the console and the API."""


@command.command()
@click.argument("name")
@click.option(
    "--role",
    required=True,
    type=click.Choice([role.value for role in Role], case_sensitive=False),
    help="A viewer reads and exports contacts. An editor also reads mail and changes contacts. An admin may do all.",
)
@settings_options
def add(name: str, role: str) -> None:
    """Add a user and print their token, which cannot be shown again."""
    import structlog

    from gmail_ingest.store import user_record, users

    user, token = User(checked_name(name), Role(role), clock.now(), author_name()), new_token()
    settings = current_settings()

    async def work(database: "Database") -> None:
        async with database.reading() as connection:
            await users.add(connection, user, token_hash(token))
            await user_record.keep(settings, connection)
        structlog.get_logger().info("user_added", name=user.name, role=role)

    with_database(settings, work, create=True)
    click.echo(token)


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object a line.")
@settings_options
def list_(as_json: bool) -> None:
    """List the users and their roles."""
    from gmail_ingest.store import users

    async def work(database: "Database") -> list[User]:
        async with database.reading() as connection:
            return await users.everyone(connection)

    everyone = with_database(current_settings(), work)
    if as_json:
        for user in everyone:
            click.echo(json.dumps(asdict(user), default=lambda time: time.isoformat()))
        return
    print_table(
        ("NAME", "ROLE", "ADDED (UTC)", "BY"),
        [
            (user.name, user.role, f"{user.added_at:%Y-%m-%d %H:%M}" if user.added_at else "ADMIN_TOKEN", user.added_by)
            for user in everyone
        ],
    )


@command.command()
@click.argument("name")
@settings_options
def remove(name: str) -> None:
    """Remove a user. Their token and sign-ins end at once, and their changes stay."""
    import structlog

    from gmail_ingest.store import user_record, users

    settings = current_settings()

    async def work(database: "Database") -> User:
        async with database.reading() as connection:
            user = await users.remove(connection, name)
            await user_record.keep(settings, connection)
        structlog.get_logger().info("user_removed", name=user.name)
        return user

    click.echo(f"Removed {with_database(settings, work).name}.")
