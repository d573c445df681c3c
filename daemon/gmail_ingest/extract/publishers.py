"""Who is behind a newsletter, and which of its contacts belong to them."""

from collections.abc import Collection, Sequence

from gmail_ingest.contacts.claims import Claim, Field, Strength
from gmail_ingest.contacts.domains import host_of
from gmail_ingest.extract.body.footers import publisher_name, read_footer
from gmail_ingest.extract.cards import ContactDraft
from gmail_ingest.extract.fields.affiliations import is_named_after
from gmail_ingest.extract.headers.mailboxes import share_a_site


def describe_publisher(
    publisher: ContactDraft,
    others: Sequence[ContactDraft],
    text: str,
    taken: Collection[str],
    region: str,
    *,
    owns_footer: bool,
) -> None:
    """`others` are the contacts that this newsletter added, and `taken` the numbers that are theirs."""
    footer = read_footer(text, publisher.email, region) if owns_footer else []
    publisher.add((fact for fact in footer if fact.value not in taken), "footer")
    owners = [fact for fact in footer if fact.field is Field.ORGANIZATION]
    if not publisher.is_person and (shown := publisher_name(publisher.value(Field.ORGANIZATION))):
        line = f"{publisher.value(Field.ORGANIZATION)} <{publisher.email}>"
        owners.insert(0, Claim(Field.ORGANIZATION, shown, line=line, strength=Strength.WEAK))
    for card in others:
        # The publisher's other addresses are at its domain, or at one that spells its name.
        card.add((owner for owner in owners if is_named_after(host_of(card.email), owner.value)), "publisher")
        card.add(owners if share_a_site(card.email, publisher.email) else (), "publisher")
