"""Which contacts a list, a count, an export or a saved list holds."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, Self

Inclusion = Literal["include", "exclude", "only"]
# A minus reverses the order.
ContactSort = Literal[
    "name", "-name", "organization", "-organization", "firstSeen", "-firstSeen", "lastSeen", "-lastSeen",
    "createdAt", "-createdAt", "updatedAt", "-updatedAt",
]  # fmt: skip

_INCLUSION_WORDS = {"include": "including", "exclude": "without", "only": "only"}


@dataclass(frozen=True, kw_only=True)
class ContactFilter:
    """All that is given must hold. Saved lists store these names."""

    search: str = ""
    feed: str | None = None
    kind: str | None = None
    tags: tuple[str, ...] = ()
    domain: str | None = None  # of any of its addresses, with subdomains
    organization_id: int | None = None
    title: str = ""  # words, with OR
    has_phone: bool | None = None
    bounced: Inclusion | None = None  # Unless they are given, lists include these two and exports do not.
    do_not_mail: Inclusion | None = None
    changed_since: datetime | None = None
    created_since: datetime | None = None
    first_seen_since: datetime | None = None
    first_seen_before: datetime | None = None
    last_seen_since: datetime | None = None
    last_seen_before: datetime | None = None  # or never
    within: "ContactFilter | None" = None  # a saved list's, which this one narrows
    sort: ContactSort | None = None

    @property
    def layers(self) -> list["ContactFilter"]:
        return [self, *(self.within.layers if self.within else ())]

    @property
    def order(self) -> ContactSort | None:
        return next((layer.sort for layer in self.layers if layer.sort), None)

    @property
    def in_words(self) -> list[str]:
        dates = {
            "changed since": self.changed_since,
            "added since": self.created_since,
            "first seen since": self.first_seen_since,
            "first seen before": self.first_seen_before,
            "last seen since": self.last_seen_since,
            "not seen since": self.last_seen_before,
        }
        words = [
            self.search and f"matching “{self.search}”",
            self.feed and f"from the {self.feed} feed",
            self.kind and ("people" if self.kind == "person" else "organizations"),
            *(f"tagged {tag}" for tag in self.tags),
            self.domain and f"at {self.domain}",
            f"of organization {self.organization_id}" if self.organization_id else "",
            self.title and f"with “{self.title}” in the title",
            {True: "with a phone", False: "without a phone", None: ""}[self.has_phone],
            self.bounced and f"{_INCLUSION_WORDS[self.bounced]} bounced",
            self.do_not_mail and f"{_INCLUSION_WORDS[self.do_not_mail]} do not mail",
            *(f"{name} {moment:%Y-%m-%d}" for name, moment in dates.items() if moment),
        ]
        return [*(self.within.in_words if self.within else ()), *filter(None, words)]

    def for_export(self) -> Self:
        """Leaves out those who must not be mailed. Whoever asks for one kind of them alone gets all of that kind."""
        bounced = next((layer.bounced for layer in self.layers if layer.bounced), None)
        do_not_mail = next((layer.do_not_mail for layer in self.layers if layer.do_not_mail), None)
        default: Inclusion = "include" if "only" in (bounced, do_not_mail) else "exclude"
        return replace(self, bounced=bounced or default, do_not_mail=do_not_mail or default)
