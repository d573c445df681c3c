"""Bytes to text."""

import re

from bs4.dammit import UnicodeDammit

from gmail_ingest.base.text import clean

# Python has codecs by these names, but they are no character sets, and punycode takes quadratic time.
_NOT_A_CHARSET = re.compile("puny|idna|escape")
# Mail programs give these names to the larger sets that replaced them.
_MEANT = {"gb2312": "gb18030", "gbk": "gb18030", "ks_c_5601-1987": "cp949", "euc-kr": "cp949", "shift_jis": "cp932"}


def decode(data: bytes, charset: str = "") -> str:
    if not data or (not charset and data.isascii()):  # nearly every header
        return clean(data.decode())
    label = charset[:40].lower()
    declared = [_MEANT.get(label, label)] if label and not _NOT_A_CHARSET.search(label) else []
    return clean(UnicodeDammit(data, declared, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or "")
