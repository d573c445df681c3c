"""Before Python 3.11.5, `(?:a|b)*+` goes on from wherever its last attempt failed. Debian 12 has 3.11.2.

`(?>a|b)*+` means the same, and works on every version.
"""

import importlib
import pkgutil
import re
from re import _constants, _parser

import gmail_ingest
from gmail_ingest.mail.mime import headers

SAFE = {_constants.ATOMIC_GROUP, _constants.ANY, _constants.IN, _constants.LITERAL, _constants.NOT_LITERAL}


def is_unsafe(node):
    if isinstance(node, tuple) and node and node[0] is _constants.POSSESSIVE_REPEAT:
        repeated = node[1][2]
        if len(repeated) != 1 or repeated[0][0] not in SAFE:
            return True
    return isinstance(node, tuple | list | _parser.SubPattern) and any(map(is_unsafe, node))


def our_patterns():
    yield headers._field("to")
    for module in pkgutil.walk_packages(gmail_ingest.__path__, "gmail_ingest."):
        if not module.name.endswith("__main__"):
            for value in vars(importlib.import_module(module.name)).values():
                values = value.values() if type(value) is dict else value if type(value) in (list, tuple) else [value]
                yield from (each for each in values if type(each) is re.Pattern)


def test_every_possessive_group_is_atomic():
    assert is_unsafe(_parser.parse(r"x(?=(?:a|bc)*+)"))
    patterns = set(our_patterns())
    assert len(patterns) > 300
    assert [each.pattern for each in patterns if is_unsafe(_parser.parse(each.pattern, each.flags))] == []
