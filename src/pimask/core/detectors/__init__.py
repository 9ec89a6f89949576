"""The built-in detectors: what counts as a secret or as personal data when no rule says so."""

from pimask.core.detectors.catalogue import DETECTORS
from pimask.core.detectors.detector import Detector
from pimask.core.detectors.issued import public_prefix
from pimask.core.detectors.search import DetectorSet

__all__ = ["DETECTORS", "Detector", "DetectorSet", "public_prefix"]
