"""Finds the cells of tables whose headings plainly announce personal data, while the detectors for that are off."""

from __future__ import annotations

from functools import cache

from pimask.core.finding.detectors.headings import Topic, topic_of
from pimask.core.finding.detectors.votes import is_cell
from pimask.core.finding.labels.labelled import Judge, Labelled, Setting
from pimask.core.finding.labels.search import LabelSearch
from pimask.core.finding.lazy import Spans
from pimask.core.finding.triggers import Triggers

_TELLING = (Topic.NAME, Topic.LIKELY_NAME, Topic.STREET, Topic.BIRTH, Topic.SSN)
# Every new text is searched for these, so they are rarer than the detectors' own stems.
_STEMS = (
    *(
        first + gap + "name"
        for first in ("first", "last", "full", "given", "contact", "customer")
        for gap in ("", "_", " ")
    ),
    *("surname", "street", "birth", "dob", "ssn", "vorname", "nachname", "geburts", "apellido", "nacimiento"),
    *("prenom", "prénom", "naissance", "sobrenome", "nascimento", "фамилия", "фио", "姓名", "氏名", "住所"),
)
_READ_AROUND = 4000  # A heading and its first rows are enough.
_MOST_TRIES = 3


@cache
def _stems() -> Triggers[None]:
    return Triggers([(None, _STEMS)])


def _read(labelled: Labelled) -> Spans:
    is_data = is_cell(labelled) and labelled.setting is not Setting.GUESS and not labelled.value.islower()
    return labelled.spans() if is_data else ()


def telling_cells(text: str) -> Spans:
    """Some of the cells of the first such table in the text."""
    starts: dict[None, list[int]] = {None: []}
    _stems().collect(text if text.isascii() else text.lower(), text.encode("ascii", "replace").lower(), starts)
    end, tries = 0, 0
    for stem in sorted(starts[None]):
        if stem < end or (tries := tries + 1) > _MOST_TRIES:
            continue
        start, end = max(0, stem - _READ_AROUND), stem + _READ_AROUND
        search = LabelSearch({Judge(_STEMS, lambda label: topic_of(label) in _TELLING, _read): ""})
        if cells := [(start + first, start + last) for first, last, _ in search.find(text[start:end])]:
            return cells
    return ()
