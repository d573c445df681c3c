"""The options that choose contacts, for every command that takes them."""

from collections.abc import Callable
from datetime import datetime
from functools import wraps
from typing import Any, get_args

import click

from gmail_ingest.base.errors import Invalid
from gmail_ingest.base.sources import Source
from gmail_ingest.store.contacts.contact_filter import ContactFilter, ContactSort


def _moment(_context: click.Context, _parameter: click.Parameter, text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text.strip()).astimezone() if text else None
    except (ValueError, OverflowError):
        raise click.BadParameter("write YYYY-MM-DD, or a time such as 2027-01-31T09:00Z") from None


def _domain(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | None:
    from gmail_ingest.contacts.typed_values import checked_domain

    try:
        return checked_domain(text) if text is not None else None
    except Invalid:
        raise click.BadParameter("write a domain, such as acme.example") from None


def _time_option(name: str, explanation: str) -> Callable[[Any], Any]:
    return click.option(name, metavar="TIME", callback=_moment, help=explanation)


_INCLUSION = click.Choice(["include", "exclude", "only"], case_sensitive=False)
_OPTIONS = (
    click.option("--list", "list_name", metavar="NAME", help="Only contacts on this saved list."),
    click.option("--search", "-q", "--q", "search", default="", metavar="WORDS", help="As the console's search."),
    click.option("--feed", type=click.Choice(Source, case_sensitive=False), help="Only contacts from this feed."),
    click.option("--kind", type=click.Choice(["person", "organization"], case_sensitive=False), help="Only this kind."),
    click.option("--tag", "tags", multiple=True, metavar="NAME", help="Repeat it for those that have each."),
    click.option("--domain", callback=_domain, metavar="DOMAIN", help="With an address there, or at a subdomain."),
    click.option("--organization-id", type=click.IntRange(1, 2**63 - 1), metavar="ID", help="Its people."),
    click.option("--title", default="", metavar="WORDS", help="As in 'press OR communications'."),
    click.option("--has-phone/--no-phone", default=None, help="With or without a phone number."),
    _time_option("--changed-since", "An ISO date or time; local unless it has a zone."),
    _time_option("--created-since", "Added to the list since then."),
    _time_option("--first-seen-since", "By the date of their first message."),
    _time_option("--first-seen-before", "Likewise."),
    _time_option("--last-seen-since", "By the date of their last message."),
    _time_option("--last-seen-before", "Likewise, with those never heard from."),
    click.option("--bounced", type=_INCLUSION, is_flag=False, flag_value="only", help="Alone it means only."),
    click.option("--do-not-mail", type=_INCLUSION, is_flag=False, flag_value="only", help="Alone it means only."),
    click.option("--include-bounced", is_flag=True, help="Also contacts whose address has bounced."),
    click.option("--include-do-not-mail", is_flag=True, help="Also contacts who opted out, left or were marked so."),
    click.option("--sort", type=click.Choice(get_args(ContactSort)), metavar="KEY", help=", ".join(
        get_args(ContactSort)[::2]) + "; a minus before it reverses."),
)  # fmt: skip


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets `wanted` and `list_name`, which `saved_lists.narrowed` makes one filter."""

    @wraps(command)
    def with_filter(*, include_bounced: bool, include_do_not_mail: bool, **options: Any) -> None:
        given = {name: options.pop(name) for name in ContactFilter.__dataclass_fields__ if name != "within"}
        for name, is_included in (("bounced", include_bounced), ("do_not_mail", include_do_not_mail)):
            given[name] = given[name] or ("include" if is_included else None)
        command(wanted=ContactFilter(**given), **options)

    for option in reversed(_OPTIONS):
        option(with_filter)
    return with_filter
