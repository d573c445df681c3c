"""Reads the XML of a PROPFIND or REPORT as it arrives, within limits and with no entities."""

from collections.abc import AsyncIterable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

DAV = "{DAV:}"
CARDDAV = "{urn:ietf:params:xml:ns:carddav}"

MOST_BYTES = 10_000_000  # Some clients name every card of a book in one request.
MOST_HREFS = 100_000
_MOST_DEPTH = 16
_MOST_ELEMENTS = 300  # besides the hrefs
_LONGEST_NAME = 200
_MOST_BYTES_BETWEEN_HREFS = 65_536
_SLICE = 16_384


class BadXml(Exception):
    def __init__(self, sentence: str, status: int = 400) -> None:
        super().__init__(sentence)
        self.status = status


@dataclass
class DavRequest:
    root: Element | None = None  # None for an empty body
    hrefs: list[str] = field(default_factory=list)

    @property
    def properties(self) -> list[str] | None:
        """Those asked for by name. None means all."""
        asked = None if self.root is None else self.root.find(f"{DAV}prop")
        return None if asked is None else list(dict.fromkeys(child.tag for child in asked))

    @property
    def wants_names_only(self) -> bool:
        return self.root is not None and self.root.find(f"{DAV}propname") is not None


class _LimitedTree:
    """Keeps the root's hrefs as plain text, which takes a fraction of the memory of elements."""

    def __init__(self) -> None:
        self.hrefs: list[str] = []
        self._tree = TreeBuilder()
        self._href: list[str] | None = None
        self._depth = self._elements = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth == 2 and tag == f"{DAV}href":
            self._href = []
            return
        self._elements += 1
        if self._depth > _MOST_DEPTH:
            raise BadXml(f"The XML is nested too deeply; use {_MOST_DEPTH} levels at most.")
        if self._elements > _MOST_ELEMENTS or len(tag) > _LONGEST_NAME:
            raise BadXml(f"The XML is too intricate; send {_MOST_ELEMENTS} elements at most, with short names.", 413)
        self._tree.start(tag, attributes)

    def data(self, text: str) -> None:
        if self._href is not None:
            self._href.append(text)
        elif self._depth > 1:
            self._tree.data(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._href is None or self._depth > 1:
            self._tree.end(tag)
            return
        self.hrefs.append("".join(self._href).strip())
        self._href = None
        if len(self.hrefs) > MOST_HREFS:
            raise BadXml(f"The request names too many cards; ask for {MOST_HREFS:,} at most at a time.", 413)

    def close(self) -> Element:
        return self._tree.close()


async def read_request(chunks: AsyncIterable[bytes]) -> DavRequest:
    tree = _LimitedTree()
    parser = DefusedXMLParser(target=tree, forbid_dtd=True)
    is_empty, since_href = True, 0
    try:
        async for chunk in chunks:
            chunk = chunk.lstrip() if is_empty else chunk
            for start in range(0, len(chunk), _SLICE):
                is_empty, hrefs, piece = False, len(tree.hrefs), chunk[start : start + _SLICE]
                parser.feed(piece)
                since_href = since_href + len(piece) if len(tree.hrefs) == hrefs else 0
                if since_href > _MOST_BYTES_BETWEEN_HREFS:
                    raise BadXml(f"The XML is too large; send {_MOST_BYTES_BETWEEN_HREFS:,} bytes besides hrefs.", 413)
        return DavRequest() if is_empty else DavRequest(parser.close(), tree.hrefs)
    except DefusedXmlException:
        raise BadXml("The XML has a document type or entities, which are not allowed; leave them out.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise BadXml(f"The body is not XML that can be read ({str(error)[:100]}); send XML in UTF-8.") from None
