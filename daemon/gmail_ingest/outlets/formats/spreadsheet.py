"""Our own columns, as CSV and .xlsx have them."""

from gmail_ingest.contacts.card import Contact
from gmail_ingest.outlets.formats import parts
from gmail_ingest.outlets.formats.row_check import check_of

RELEASED_COLUMNS = (
    *("email", "name", "organization", "title", "kind", "phones", "mobile", "fax", "address", "website"),
    *("socials", "other_emails", "feeds", "bounced", "first_seen", "last_seen", "id"),
)
COLUMNS = (
    *RELEASED_COLUMNS,
    *("first_name", "last_name", "domain", "tags", "note", "do_not_mail", "phone_extensions", "other_details"),
    "row_check",
)
SEPARATOR = " | "


def row_of(contact: Contact) -> list[str]:
    join = SEPARATOR.join
    return [
        contact["email"],
        contact["name"] or "",
        contact["organization"] or "",
        contact["title"] or "",
        contact["kind"],
        join(contact["phones"]),
        join([phone for phone, kind in contact["phoneTypes"].items() if kind == "mobile"]),
        join(contact["faxes"]),
        contact["address"] or "",
        contact["website"] or "",
        join(contact["socials"]),
        join(contact["emails"][1:]),
        join(contact["feeds"]),
        "yes" if contact["bounced"] else "no",
        (contact["firstSeen"] or "")[:10],
        (contact["lastSeen"] or "")[:10],
        str(contact["id"]),
        *parts.first_and_last(contact),
        contact["domain"] or "",
        join(contact["tags"]),
        contact["note"] or "",
        "yes" if contact["doNotMail"] else "no",
        join([f"{phone} x{extension}" for phone, extension in contact["phoneExtensions"].items()]),
        join(parts.other_jobs(contact)),
        check_of(contact),
    ]
