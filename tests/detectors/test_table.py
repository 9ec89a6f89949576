"""Every detector against its own hits and near misses."""

from random import Random

import pytest

from benchmarks.detection_examples.templates import expand
from pimask.core.detectors import DETECTORS, DetectorSet

EVERY = DetectorSet(DETECTORS)


@pytest.mark.parametrize("name", DETECTORS)
def test_hits_are_found_exactly(name: str) -> None:
    alone = DetectorSet([name])
    assert DETECTORS[name].hits
    for template in DETECTORS[name].hits:
        example = expand(template, Random(template))
        assert {(start, end) for start, end, _ in alone.find(example.text)} == set(example.spans), template


@pytest.mark.parametrize("name", DETECTORS)
def test_near_misses_are_left(name: str) -> None:
    alone = DetectorSet([name])
    assert DETECTORS[name].near_misses
    for template in DETECTORS[name].near_misses:
        assert not alone.find(expand(template, Random(template)).text), template
