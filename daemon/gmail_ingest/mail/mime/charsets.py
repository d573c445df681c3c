"""Bytes to text."""

import webencodings

from gmail_ingest.base.text import clean


def decode(data: bytes, charset: str = "", *, likely: str = "") -> str:
    """`likely` is for bytes that declare nothing and are not UTF-8, as a header in its body's charset."""
    if not data or (not charset and data.isascii()):  # nearly every header
        return clean(data.decode())
    from bs4.dammit import UnicodeDammit  # The daemon loads this module for its types, and is spared 3 MB.

    candidates = ["utf-8", *_codec(likely), "cp1252", "latin-1"]
    return clean(UnicodeDammit(data, _codec(charset), user_encodings=candidates).unicode_markup or "")


def _codec(label: str) -> list[str]:
    """Labels mean what they mean to a browser. Mail also has UTF-7, and says "ASCII" of anything."""
    if (label := label.lower()).endswith("utf-7"):
        return ["utf-7"]
    encoding = None if "ascii" in label else webencodings.lookup(label)
    return [encoding.codec_info.name] if encoding else []
