"""Lists every detector in order of rank, which settles overlaps: exact formats, then context, then personal data."""

from collections.abc import Mapping
from types import MappingProxyType

from pimask.core.finding.detectors.addresses import ADDRESSES
from pimask.core.finding.detectors.assignments import ASSIGNMENT
from pimask.core.finding.detectors.commands import COMMANDS
from pimask.core.finding.detectors.contacts import EMAIL, PHONE
from pimask.core.finding.detectors.detector import Detector
from pimask.core.finding.detectors.files import FILES
from pimask.core.finding.detectors.identities import IDENTITIES
from pimask.core.finding.detectors.issued import ISSUED
from pimask.core.finding.detectors.keys import JWTS_AND_HASHES, PRIVATE_KEYS
from pimask.core.finding.detectors.nearby import NEARBY
from pimask.core.finding.detectors.payments import PAYMENTS
from pimask.core.finding.detectors.people import PEOPLE
from pimask.core.finding.detectors.prefixed import PREFIXED
from pimask.core.finding.detectors.printed import PRINTED
from pimask.core.finding.detectors.servers import SERVER_CONFIG
from pimask.core.finding.detectors.stored import STORED
from pimask.core.finding.detectors.web import WEB

_PERSONAL = (EMAIL, *PAYMENTS, *IDENTITIES, PHONE, *PEOPLE)
# A key's body may hold a prefix by chance, and an issuer's token may hold a JWT.
_RANKED = (
    *PRIVATE_KEYS,
    *ISSUED,
    *JWTS_AND_HASHES,
    *FILES,
    *WEB,
    *COMMANDS,
    ASSIGNMENT,
    SERVER_CONFIG,
    PREFIXED,
    *NEARBY,
    PRINTED,
    STORED,
    *ADDRESSES,
    *_PERSONAL,
)

DETECTORS: Mapping[str, Detector] = MappingProxyType({detector.name: detector for detector in _RANKED})

# A group is a name that stands for several detectors, wherever a config names one.
GROUPS: Mapping[str, tuple[str, ...]] = MappingProxyType({"personal": tuple(detector.name for detector in _PERSONAL)})
