"""The filter of an addressbook-query (RFC 6352, section 10.5), which clients use to search a book."""

import re
from collections.abc import Callable, Iterable
from xml.etree.ElementTree import Element

from gmail_ingest.mail.vcard import VCardProperty, parse_vcards
from gmail_ingest.outlets.carddav.request_xml import CARDDAV, BadXml

_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "equals": str.__eq__,
    "contains": str.__contains__,
    "starts-with": str.startswith,
    "ends-with": str.endswith,
}
_MOST_TESTS = 30


class CardQuery:
    def __init__(self, root: Element) -> None:
        found = root.find(f"{CARDDAV}filter")
        self._filter = Element("") if found is None else found
        tests = list(self._filter.iter(f"{CARDDAV}text-match"))
        if any(test.get("match-type", "contains") not in _COMPARISONS for test in tests):
            raise BadXml(f"That match-type is not known; use {', '.join(_COMPARISONS)}.")
        if max(len(tests), len(self._filter)) > _MOST_TESTS:
            raise BadXml(f"The filter is too intricate; use {_MOST_TESTS} tests at most.", 413)
        limit = (root.findtext(f"{CARDDAV}limit/{CARDDAV}nresults") or "").strip()
        if not re.fullmatch("[0-9]{0,18}", limit):
            raise BadXml("nresults is not a number; send one, or no limit.")
        self.most = int(limit) if limit else None

    def matches(self, vcard: str) -> bool:
        if not len(self._filter):
            return True
        card = next(iter(parse_vcards(vcard)))
        return _combine(self._filter, (_has_property(test, card) for test in self._filter))


def _combine(element: Element, results: Iterable[bool]) -> bool:
    return all(results) if element.get("test") == "allof" else any(results)


def _has_property(wanted: Element, card: list[VCardProperty]) -> bool:
    lines = [line for line in card if line.name.upper() == wanted.get("name", "").upper()]
    if wanted.find(f"{CARDDAV}is-not-defined") is not None:
        return not lines
    return any(not len(wanted) or _combine(wanted, (_passes(test, line) for test in wanted)) for line in lines)


def _passes(test: Element, line: VCardProperty) -> bool:
    if test.tag != f"{CARDDAV}param-filter":
        return _has_text(test, line.value)
    values = line.types if test.get("name", "").upper() == "TYPE" else ()
    if test.find(f"{CARDDAV}is-not-defined") is not None:
        return not values
    return any(all(_has_text(match, value) for match in test) for value in values)


def _has_text(match: Element, value: str) -> bool:
    compare = _COMPARISONS.get(match.get("match-type", ""), str.__contains__)
    return compare(value.casefold(), (match.text or "").casefold()) != (match.get("negate-condition") == "yes")
