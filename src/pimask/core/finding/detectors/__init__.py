"""The built-in detectors: what counts as a secret or as personal data when no rule says so."""

from pimask.core.finding.detectors.catalogue import DETECTORS
from pimask.core.finding.detectors.detector import Detector
from pimask.core.finding.detectors.issued import public_prefix
from pimask.core.finding.detectors.search import DetectorSet

__all__ = ["DETECTORS", "Detector", "DetectorSet", "public_prefix"]
