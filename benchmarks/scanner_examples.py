"""Measures the default detectors on the examples that come with the rules of the secret scanner Kingfisher.

    kingfisher rules list --format json > rules.json
    python -m benchmarks.scanner_examples rules.json [--show]

The examples are by Kingfisher's authors, and are not kept in this repository.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import regex

from pimask import Session

HALVES = ("Tuned on", "The other")


def _half(rule: dict[str, Any]) -> str:
    family = rule["id"].split(".")[1]
    return HALVES[sha256(family.encode()).digest()[0] % 2]


def _secrets(rule: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Give each example with what the rule's own pattern captures in it."""
    pattern = regex.compile(rule["pattern"], regex.V1)
    group = next((name for name in pattern.groupindex if name.lower() == "token"), min(1, pattern.groups))
    for example in rule["examples"]:
        if (match := pattern.search(example)) and match[group]:
            yield example, match[group]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scanner_examples", description=__doc__)
    parser.add_argument("rules", type=Path)
    parser.add_argument("--show", action="store_true", help="list the misses in the half that is tuned on")
    args = parser.parse_args()
    counts: Counter[tuple[str, bool]] = Counter()
    unread = 0
    for rule in json.loads(args.rules.read_text("utf-8")):
        try:
            secrets = list(_secrets(rule)) if rule["visible"] else []
        except regex.error:  # The patterns are written for another engine.
            unread += 1
            continue
        for example, secret in secrets:
            is_gone = secret not in Session().mask(example)
            counts[_half(rule), is_gone] += 1
            if args.show and not is_gone and _half(rule) == HALVES[0]:
                print(rule["id"], repr(example[:300]))
    for half in HALVES:
        total = counts[half, True] + counts[half, False]
        print(f"{half}: the secret is gone from {counts[half, True] / total:.1%} of {total} examples")
    print(f"{unread} rules have a pattern that could not be read")


if __name__ == "__main__":
    main()
