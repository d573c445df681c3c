"""Reads settings from the environment and an env file, and reports all mistakes at once."""

import difflib
import io
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from dotenv.parser import parse_stream

from gmail_ingest.base.errors import Misconfigured
from gmail_ingest.settings.model import Settings

_FIELDS = {field.name.upper(): field for field in fields(Settings)}
_QUOTE_PAIRS = ('""', "''", "“”", "‘’")


def load_settings(environment: Mapping[str, str], env_file: Path | None = None) -> Settings:
    """The environment wins over the file. An empty value means the default."""
    mistakes: list[str] = []
    from_file = _read_env_file(env_file, mistakes) if env_file else {}
    parsed: dict[str, Any] = {}
    for name, field in _FIELDS.items():
        if not (text := _unquoted(environment.get(name, from_file.get(name, "")))):
            continue
        try:
            value = field.metadata["parse"](text)
        except ValueError as error:
            mistakes.append(f"{name}={text}: {error}." if field.repr else f"{name}: {error}.")
            continue
        if isinstance(value, Path) and env_file and name not in environment:
            value = env_file.absolute().parent / value
        parsed[field.name] = value
    settings = Settings(**parsed)
    mistakes.extend(_contradictions(settings))
    if len(mistakes) > 1:
        raise Misconfigured("\n  ".join([f"Mend these {len(mistakes)} settings:", *mistakes]))
    if mistakes:
        raise Misconfigured(mistakes[0])
    return settings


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
        elif name in _FIELDS:
            # `NAME= # a remark` is an empty value, which the parser would take for the remark.
            remark_only = written.partition("=")[2].startswith((" #", "\t#"))
            found[name] = "" if remark_only else binding.value or ""
        elif meant := difflib.get_close_matches(name, _FIELDS, n=1, cutoff=0.85):
            mistakes.append(f"{path}, line {line}: {name} is not a setting; did you mean {meant[0]}?")
    return found


def _contradictions(settings: Settings) -> Iterator[str]:
    if settings.gmail_service_account_file and not settings.gmail_user:
        yield "GMAIL_SERVICE_ACCOUNT_FILE needs GMAIL_USER, the address of the mailbox to read."
    if settings.gmail_quota_units_per_minute < (least := 3 * settings.gmail_fetch_units):
        yield f"GMAIL_QUOTA_UNITS_PER_MINUTE must be at least {least}, three times GMAIL_FETCH_UNITS."
