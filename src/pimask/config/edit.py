"""This module edits a masking.config.json, from bytes to bytes, and keeps every other byte as the user saved it.

`data` is None when the file does not exist yet. Each function raises a Fault if the file is invalid, before or after.
"""

from __future__ import annotations

from codecs import BOM_UTF8
from itertools import count
from typing import Any

from pimask.config import masking
from pimask.config.document import Document
from pimask.config.merge import build_policy
from pimask.config.outline import Path
from pimask.config.settings import ALL_DETECTORS, Attachments, Switch
from pimask.config.splice import put
from pimask.core.fault import Fault, Problem
from pimask.core.policy import Source

_NAME = "masking.config.json"


def add_rule(data: bytes | None, rule: dict[str, Any]) -> bytes:
    """Append the rule. If its id is taken, a number is added to the id."""
    document = _open(data)
    taken = {rule_id for rule_id, _, _ in masking.identified(document)}
    wanted = rule.get("id") or "rule"
    free = wanted if wanted not in taken else next(f"{wanted}-{n}" for n in count(2) if f"{wanted}-{n}" not in taken)
    other_fields = {key: value for key, value in rule.items() if key != "id"}
    return _save(document, ("rules", len(taken)), {"id": free, **other_fields})


def set_rule_enabled(data: bytes | None, rule_id: str, enabled: bool) -> bytes:
    document = _open(data)
    path, _ = _rule(document, rule_id)
    return _save(document, (*path, "enabled"), enabled)


def add_rule_destination(data: bytes | None, rule_id: str, entry: str) -> bytes:
    """Append an entry to the `destinations` of a rule's own `restoreScope`."""
    document = _open(data)
    path, raw = _rule(document, rule_id)
    entries = (raw.get("restoreScope") or {}).get("destinations") or []
    return _save(document, (*path, "restoreScope", "destinations", len(entries)), entry)


def add_detector_destination(data: bytes | None, name: str, entry: str) -> bytes:
    document = _open(data)
    entries = (_option(document, "detectorDestinations") or {}).get(name, [])
    return _save(document, ("options", "detectorDestinations", name, len(entries)), entry)


def set_detector(data: bytes | None, name: str, enabled: Switch) -> bytes:
    document = _open(data)
    current = _option(document, "detectors")
    if isinstance(current, bool):
        return _save(document, ("options", "detectors"), {ALL_DETECTORS: current, name: enabled})
    return _save(document, ("options", "detectors", name), enabled)


def set_variable(data: bytes | None, name: str, protected: bool) -> bytes:
    """Protect a variable or stop protecting it, by making its name the last glob of the `environment` option."""
    document = _open(data)
    current = _option(document, "environment")
    globs = current if isinstance(current, list) else []
    if current is False:
        globs = ["!*"]
    others = [glob for glob in globs if glob.removeprefix("!") != name]
    entry = name if protected else f"!{name}"
    if others == current:
        return _save(document, ("options", "environment", len(others)), entry)
    return _save(document, ("options", "environment"), [*others, entry])


def set_attachments(data: bytes | None, setting: Attachments) -> bytes:
    return _save(_open(data), ("options", "attachments"), setting)


def add_allowed(data: bytes | None, text: str) -> bytes:
    return _add_once(data, "allowlist", text)


def add_trusted_destination(data: bytes | None, host: str) -> bytes:
    return _add_once(data, "trustedDestinations", host)


def _add_once(data: bytes | None, option: str, entry: str) -> bytes:
    document = _open(data)
    entries = _option(document, option) or []
    if data and entry in entries:
        return data
    return _save(document, ("options", option, len(entries)), entry)


def _rule(document: Document, rule_id: str) -> tuple[Path, dict[str, Any]]:
    for candidate, path, raw in masking.identified(document):
        if candidate == rule_id and isinstance(raw, dict):
            return path, raw
    raise Fault(Problem("CONFIG_SCHEMA", "configuration", "config-rule-gone", _NAME))


def _option(document: Document, name: str) -> Any:
    return document.settings.get("options", {}).get(name)


def _open(data: bytes | None) -> Document:
    return Document(_checked(data or b""))


def _save(document: Document, path: Path, value: Any) -> bytes:
    text = put(document.text if document.text.strip() else "{}\n", path, value)
    mark = BOM_UTF8 if (document.source.data or b"").startswith(BOM_UTF8) else b""
    # A lone surrogate is written as an escape, so that the check below reports it as a mistake in the file.
    data = mark + text.encode(errors="backslashreplace")
    _checked(data)
    return data


def _checked(data: bytes) -> Source:
    """Return the bytes as a Source, or raise a Fault if they are not a valid config."""
    source = Source("masking", "global", _NAME, data)
    build_policy([source], {}, lambda _: True)
    return source
