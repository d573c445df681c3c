"""Writes WebDAV's answers as text, so that they can be sent piece by piece."""

import re
from collections.abc import Mapping
from functools import lru_cache
from xml.sax.saxutils import quoteattr

from gmail_ingest.outlets.carddav.request_xml import CARDDAV, DAV, DavRequest

CALENDAR_SERVER = "{http://calendarserver.org/ns/}"

Properties = Mapping[str, str]  # names with their namespaces, and their content as XML

_PREFIXES = {DAV: "D", CARDDAV: "C", CALENDAR_SERVER: "CS"}
_NAMESPACES = " ".join(f'xmlns:{prefix}="{namespace[1:-1]}"' for namespace, prefix in _PREFIXES.items())
_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

OPENING = f"{_DECLARATION}<D:multistatus {_NAMESPACES}>\n"
CLOSING = "</D:multistatus>\n"


def text(value: str) -> str:
    """A parser would turn a bare CR LF into LF, and a card must arrive as GET gives it."""
    return (
        _FORBIDDEN.sub("", value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")
    )


def href(path: str) -> str:
    return f"<D:href>{text(path)}</D:href>"


class PropertyWriter:
    """Answers one request's question for any number of resources."""

    def __init__(self, request: DavRequest) -> None:
        self.asked = request.properties
        self._names_only = request.wants_names_only

    def response(self, path: str, properties: Properties) -> str:
        found, missing = [], []
        for name in properties if self.asked is None else self.asked:
            opening, closing = _tags(name)
            if name not in properties:
                missing.append(f"<{opening}/>")
            else:
                found.append(f"<{opening}>{'' if self._names_only else properties[name]}</{closing}>")
        parts = (_propstat(found, "200 OK") if found or not missing else "") + (
            _propstat(missing, "404 Not Found") if missing else ""
        )
        return f"<D:response>{href(path)}{parts}</D:response>\n"


def bare_response(path: str, status: str) -> str:
    return f"<D:response>{href(path)}<D:status>HTTP/1.1 {status}</D:status></D:response>\n"


def error(condition: str, sentence: str) -> str:
    description = f"<D:responsedescription>{text(sentence)}</D:responsedescription>"
    return f"{_DECLARATION}<D:error {_NAMESPACES}>{condition}{description}</D:error>\n"


def _propstat(properties: list[str], status: str) -> str:
    return f"<D:propstat><D:prop>{''.join(properties)}</D:prop><D:status>HTTP/1.1 {status}</D:status></D:propstat>"


@lru_cache(maxsize=512)
def _tags(name: str) -> tuple[str, str]:
    namespace, brace, local = name.rpartition("}")
    if prefix := _PREFIXES.get(namespace + brace):
        return f"{prefix}:{local}", f"{prefix}:{local}"
    return f"{local} xmlns={quoteattr(namespace[1:])}", local
