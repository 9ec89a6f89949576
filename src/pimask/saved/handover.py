"""The records in which a Pi tells its parent and its children what it follows. Each is one sealed line.

A record holds values and the rules that matched them, with their scopes. It has no field that could weaken protection.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field

import orjson

from pimask.core.policy import Rule
from pimask.saved.journal import rule_as_data, rule_from_data
from pimask.saved.seal import Seal, Unreadable

VERSION = 1

Values = dict[str, tuple[str, ...]]  # each value, with the keys of the rules that matched it


@dataclass
class Record:
    """What one Pi hands over in one line of its file."""

    session: str
    rules: list[Rule] = field(default_factory=list)
    found: Values = field(default_factory=dict, repr=False)
    listed: Values = field(default_factory=dict, repr=False)  # what literals, variables and files hold, seen or not
    phrases: dict[str, Values] = field(default_factory=dict, repr=False)  # each with the values inside it

    def __bool__(self) -> bool:
        return bool(self.rules or self.found or self.listed or self.phrases)


class Records:
    """Seals and opens the records of one family of Pis. Another family's do not open."""

    def __init__(self, machine_key: bytes, family: str) -> None:
        self._seal = Seal(machine_key, "handover", family.encode())

    def close(self, record: Record) -> bytes:
        rules = [rule_as_data(rule) | {"file": rule.file} for rule in record.rules]
        sealed = self._seal.close(zlib.compress(orjson.dumps(vars(record) | {"rules": rules}), 1))
        return orjson.dumps({"version": VERSION, "sealed": sealed}, option=orjson.OPT_APPEND_NEWLINE)

    def open(self, line: bytes) -> Record:
        """Raises Unreadable for a line that is damaged, from a newer pimask, or under another key."""
        try:
            stored = orjson.loads(line)
            if stored["version"] != VERSION:
                raise Unreadable
            data = orjson.loads(zlib.decompress(self._seal.open(stored["sealed"])))
        except (KeyError, TypeError, ValueError):
            raise Unreadable from None
        phrases = {text: _values(inside) for text, inside in data["phrases"].items()}
        rules = [rule_from_data(rule) for rule in data["rules"]]
        return Record(data["session"], rules, _values(data["found"]), _values(data["listed"]), phrases)


def _values(data: dict[str, list[str]]) -> Values:
    return {value: tuple(keys) for value, keys in data.items()}
