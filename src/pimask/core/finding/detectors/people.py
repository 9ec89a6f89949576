"""Lists the detectors for a person's name, address and birth date."""

from __future__ import annotations

from pimask.core.finding.detectors.detector import Detector
from pimask.core.finding.labels.labelled import Judge


def _under(*stems: str) -> tuple[Judge]:
    return (Judge(stems, lambda label: label.lower() in stems, lambda found: found.spans() if found.quoted else ()),)


PEOPLE = (
    Detector(
        "name",
        "Person's name",
        (),
        ('last_name: "«Okafor»"',),
        ("last_name: str",),
        None,
        True,
        _under("first_name", "last_name", "full_name"),
    ),
    Detector(
        "address", "Street address", (), ('street: "«4 Elm Road»"',), ("street: str",), None, True, _under("street")
    ),
    Detector("birth-date", "Birth date", (), ('dob: "«1984-07-19»"',), ("dob: date",), None, True, _under("dob")),
)
