"""Every detector, in order of rank: exact formats, then context, then personal data."""

from collections.abc import Mapping
from types import MappingProxyType

from pimask.core.detectors.addresses import ADDRESSES
from pimask.core.detectors.context import CONTEXT
from pimask.core.detectors.detector import Detector
from pimask.core.detectors.issued import ISSUED
from pimask.core.detectors.keys import KEYS
from pimask.core.detectors.personal import PERSONAL

_RANKED = (*KEYS[:2], *ISSUED, *KEYS[2:], *CONTEXT, *ADDRESSES, *PERSONAL)

DETECTORS: Mapping[str, Detector] = MappingProxyType({detector.name: detector for detector in _RANKED})
