"""The rules that stand for the built-in detectors."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from pimask.config.settings import ALL_DETECTORS
from pimask.core.finding.detectors import DETECTORS
from pimask.core.policy import Rule, Scope


def issuer_scope(name: str) -> Scope | None:
    hosts = DETECTORS[name].hosts
    return None if hosts is None else Scope(destinations=hosts)


def is_on(name: str, switches: Mapping[str, bool]) -> bool:
    """A detector of personal data is on only by name."""
    return switches.get(name, not DETECTORS[name].personal and switches.get(ALL_DETECTORS, True))


def detector_rules(switches: Mapping[str, bool], replaced: Collection[str | None], references: bool) -> list[Rule]:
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
        )
        for detector in sorted(listed, key=lambda detector: detector.personal)
        if detector.name not in replaced
    ]
