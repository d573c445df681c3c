"""Reads settings from the environment and an env file, and reports all mistakes at once."""

import difflib
import io
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream
from pydantic import ValidationError

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.settings.model import Settings
from gmail_ingest.settings.values import NEW_WEBHOOK_SECRET, remedy

VARIABLES = [field.upper() for field in Settings.model_fields]

_NEEDS = {
    ("GMAIL_SERVICE_ACCOUNT_FILE", "GMAIL_USER"): ", the address of the mailbox to read",
    ("CONTACT_WEBHOOK_URL", "CONTACT_WEBHOOK_SECRET"): f", which signs each post; {NEW_WEBHOOK_SECRET}",
}
_QUOTE_PAIRS = ('""', "''", "“”", "‘’")


def load_settings(environment: Mapping[str, str], env_file: Path | None = None) -> Settings:
    """The environment wins over the file. An empty value means the default."""
    mistakes: list[str] = []
    from_file = _read_env_file(env_file, mistakes) if env_file else {}
    given = {name: text for name in VARIABLES if (text := _unquoted(environment.get(name, from_file.get(name, ""))))}
    settings = _validated({name.lower(): text for name, text in given.items()}, mistakes)
    mistakes += [
        f"{one} needs {other}{why}." for (one, other), why in _NEEDS.items() if one in given and other not in given
    ]
    if settings.gmail_quota_units_per_minute < (least := 3 * settings.gmail_fetch_units):
        mistakes.append(f"GMAIL_QUOTA_UNITS_PER_MINUTE must be at least {least}, three times GMAIL_FETCH_UNITS.")
    if len(mistakes) > 1:
        raise Misconfigured("\n  ".join([f"Mend these {len(mistakes)} settings:", *mistakes]))
    if mistakes:
        raise Misconfigured(mistakes[0])
    paths = {field: value for field, value in settings if isinstance(value, Path) and field.upper() not in environment}
    folder = env_file.absolute().parent if env_file else Path()
    return settings.model_copy(update={field: folder / path for field, path in paths.items()})


def _validated(texts: dict[str, str], mistakes: list[str]) -> Settings:
    """With the default in place of each wrong value, so that the other checks can still be made."""
    try:
        return Settings.model_validate(texts)
    except ValidationError as refusal:
        for error in refusal.errors():
            text = texts.pop(field := str(error["loc"][0]))
            shown = f"={text}" if Settings.model_fields[field].repr else ""
            mistakes.append(f"{field.upper()}{shown}: {remedy(error, {'bool_parsing': 'write true or false'})}.")
        return Settings.model_validate(texts)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] + text[-1] in _QUOTE_PAIRS else text


def _read_env_file(path: Path, mistakes: list[str]) -> dict[str, str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Misconfigured(f"Cannot read the settings file {path} ({error.strerror}); check its path.") from None
    except UnicodeDecodeError:
        raise Misconfigured(f"The settings file {path} is not UTF-8 text; save it again as UTF-8.") from None
    found: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(text)):
        written = binding.original.string
        line = binding.original.line + written[: len(written) - len(written.lstrip())].count("\n")
        name = (binding.key or "").upper()
        if binding.error or (name and binding.value is None):
            mistakes.append(f"{path}, line {line}: write it as NAME=value, with any quotes closed.")
        elif name in VARIABLES:
            # `NAME= # a remark` is an empty value, which the parser would take for the remark.
            remark_only = written.partition("=")[2].startswith((" #", "\t#"))
            found[name] = "" if remark_only else binding.value or ""
        elif meant := difflib.get_close_matches(name, VARIABLES, n=1, cutoff=0.85):
            mistakes.append(f"{path}, line {line}: {name} is not a setting; did you mean {meant[0]}?")
    return found
