"""Tells the user, once in a session, that a table of personal data is going out and that pimask could mask it."""

from __future__ import annotations

from collections.abc import Iterable

from pimask.app.choices import Choices
from pimask.app.reporter import Reporter
from pimask.core.finding.detectors.telling_tables import telling_cells
from pimask.session import Session

_NOTICE = (
    "A table that seems to hold names, addresses or birth dates went to the model unmasked. "
    "To mask personal data in this project, run: /masking-add personal"
)
_PEOPLE = ("name", "address", "birth-date")


class PersonalNotice:
    def __init__(self, session: Session, choices: Choices, reporter: Reporter) -> None:
        self._session, self._choices, self._reporter = session, choices, reporter
        self._rules: object = None  # those for which `_knows` was worked out
        self._knows = False

    def consider(self, numbers: Iterable[int]) -> None:
        """Looks at some held texts. A user whose config switches these detectors on or off knows of them already."""
        if (rules := self._session.policy.rules) is not self._rules:
            self._rules, self._knows = rules, any(rule.detector in _PEOPLE for rule in rules)
        if self._knows or self._choices.told_of_personal:
            return
        texts = (self._session.held[number] for number in numbers)
        given = (text for text in texts if not text.may_hold_placeholders and not text.withheld)
        for text in given:
            for start, end in telling_cells(text.source):
                if not any(edit.start < end and start < edit.end for edit in text.edits or ()):
                    self._choices.told_of_personal = True
                    self._reporter.screen.notify(_NOTICE, "warning")
                    return
