"""This module makes a rule for each built-in detector, so that detectors are ranked and switched like any rule."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from pimask.config.settings import ALL_DETECTORS
from pimask.core.finding.detectors import DETECTORS
from pimask.core.policy import Rule, Scope


def issuer_scope(name: str) -> Scope | None:
    """Return the scope that keeps a detector's tokens to their issuer's hosts, if it has an issuer."""
    hosts = DETECTORS[name].hosts
    return None if hosts is None else Scope(destinations=hosts)


def is_on(name: str, switches: Mapping[str, bool]) -> bool:
    """Say whether a detector is on. One for personal data must be named, since the "*" switch does not cover it."""
    return switches.get(name, not DETECTORS[name].personal and switches.get(ALL_DETECTORS, True))


def detector_rules(switches: Mapping[str, bool], replaced: Collection[str | None], references: bool) -> list[Rule]:
    """Return the detectors' rules, except for those in `replaced`, which the user has written a rule for."""
    listed = [detector for detector in DETECTORS.values() if not detector.personal or detector.name in switches]
    return [
        Rule(
            detector.name,
            detector.label,
            "built-in",
            enabled=is_on(detector.name, switches),
            detector=detector.name,
            reference=references and not detector.personal,
            scope=issuer_scope(detector.name),
            scope_is_built_in=True,
        )
        for detector in sorted(listed, key=lambda detector: detector.personal)
        if detector.name not in replaced
    ]
