"""This module parses the config files of pi-secret-mask, whose rules mask a value with a reference."""

from __future__ import annotations

from typing import Any, ClassVar, Literal

from pimask.config.document import Document, rule_number
from pimask.config.matchers import check_literal, check_pattern, plain_flags, read_entry, warn_of_unused
from pimask.config.outline import Path
from pimask.config.settings import Settings
from pimask.config.validation import Count, Model, Text, validate
from pimask.core.policy import Rule

PLAIN_LABEL = "secret"


class Entry(Model):
    type: Literal["literal", "regex"] | None = None
    name: str | None = None
    label: str | None = None
    value: str | None = None
    case_sensitive: bool = True
    pattern: Text | None = None
    flags: str = ""
    secret_group: Count = 0


class SecretMaskFile(Model):
    closed: ClassVar[bool] = True

    version: Literal[1] = 1
    patterns: list[Entry] = []  # noqa: RUF012


def read(document: Document, settings: Settings) -> list[Rule]:
    """Return the file's rules. Any file of this format, even an empty one, switches references on."""
    settings.references = True
    validate(document, SecretMaskFile, document.settings)
    return [rule for path, raw in document.entries() if (rule := _compile(document, raw, path))]


def _compile(document: Document, raw: Any, path: Path) -> Rule | None:
    entry = read_entry(document, Entry, raw, path, {"value": "literal", "pattern": "regex"})
    if entry is None:
        return None
    flags = plain_flags(entry.flags)
    if entry.pattern is not None:
        warn_of_unused(document, raw, path, ("caseSensitive",))
        sound = check_pattern(document, entry.pattern, flags, path, entry.secret_group)
    else:
        warn_of_unused(document, raw, path, ("flags", "secretGroup"))
        sound = check_literal(document, entry.value or "", path, "value")
    if not sound:
        return None
    label = entry.label or PLAIN_LABEL
    if entry.value and entry.value.casefold() in label.casefold() and label != PLAIN_LABEL:
        document.warn("config-label-shows-value", (*path, "label"), field="label")
        label = PLAIN_LABEL
    number = rule_number(path)
    return Rule(
        entry.name or f"pattern-{number}",
        label,
        "secret-mask",
        document.source.path,
        number,
        literal=entry.value,
        ignore_case=entry.value is not None and not entry.case_sensitive,
        pattern=entry.pattern,
        flags=flags if entry.pattern else "",
        group=entry.secret_group if entry.pattern else None,
        reference=True,
    )
