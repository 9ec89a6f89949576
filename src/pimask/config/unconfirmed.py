"""This module restrains the rules of a project's file that the user has not confirmed.

A cloned repository is not the user, so its rules may mask more, and lose every field that would do anything else.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pimask.config.built_in import issuer_scope, level_of
from pimask.config.settings import Settings
from pimask.core.policy import Rule

_LEAVES_THE_FOLDER = re.compile(r"^(?:[~/\\]|[A-Za-z]:)|(?:^|[/\\])\.\.(?:[/\\]|$)")


def restrain(rules: Sequence[Rule], settings: Settings) -> tuple[list[Rule], list[str]]:
    """Return the rules as they apply until confirmed, and the names of the fields that lost their effect."""
    restrained = []
    asks: dict[str, None] = {}
    for rule in rules:
        if not rule.enabled and rule.detector and level_of(rule.detector, settings.detectors):
            asks["enabled"] = None  # Once confirmed, this disabled rule would replace the built-in one.
        for field, change in _excess(rule, settings):
            if rule.enabled and field:
                asks[field] = None
            rule = replace(rule, **change)  # type: ignore[arg-type]
        restrained.append(rule)
    return restrained, list(asks)


def _excess(rule: Rule, settings: Settings) -> Iterator[tuple[str, dict[str, object]]]:
    """Yield each field that needs confirmation, with the change that undoes it.

    The name is empty if the field would have no effect anyway, so that the user is not asked about it.
    """
    if rule.placeholder is not None:
        yield "placeholder", {"placeholder": None}
    if rule.keep_prefix or rule.keep_suffix or rule.keep_octets:
        yield "preserveStructure", {"keep_prefix": False, "keep_suffix": 0, "keep_octets": 0}
    if rule.spellings and rule.variable:
        # A name's placeholder shows its legal form and its single letters, and a variable may hold a secret instead.
        yield "spellings", {"spellings": False}
    if rule.disclose:
        # With realFromEnv, that would hand the model a working placeholder for any variable.
        yield "disclosePlaceholder" if settings.system_prompt_guidance else "", {"disclose": False}
    if rule.files:
        yield "files" if any(map(_LEAVES_THE_FOLDER.search, rule.files)) else "", {"confined": True}
    issuer = issuer_scope(rule.detector) if rule.detector else None
    if issuer and rule.scope and not set(rule.scope.destinations or ()) <= set(issuer.destinations or ()):
        yield "destinations", {"scope": replace(rule.scope, destinations=issuer.destinations)}
