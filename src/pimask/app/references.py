"""Puts the value for each `${secret:…}` reference into a tool call. The change is for the run, and is not saved."""

from __future__ import annotations

import re
from typing import Any

from pimask.app.calls import ToolCall
from pimask.app.refusal import UNQUOTABLE, Refusal
from pimask.core.edits import Edit, Pair
from pimask.core.placeholders import references
from pimask.core.policy import Rule
from pimask.disk.store import ReferenceStore
from pimask.guards.arguments import SHELLS, into_text, map_call, quoted_into
from pimask.session import Session

_STORED = Rule("stored-reference", "Stored reference")


class References:
    def __init__(self, session: Session, store: ReferenceStore) -> None:
        self._session, self._store = session, store

    def resolve(self, call: ToolCall) -> tuple[dict[str, Any], list[Pair]]:
        """The arguments to run with, and the pairs that were put into them."""
        used: list[Pair] = []

        def edits(text: str) -> list[Edit]:
            found = self._edits(call.tool, text) if "psm_mask_" in text else []
            used.extend(pair for edit in found for pair in edit.pairs)
            return found

        def command(text: str) -> str:
            slots = [(edit.start, edit.end, edit.text) for edit in edits(text)]
            if (resolved := quoted_into(text, slots, SHELLS[call.tool])) is None:
                raise Refusal("unsafe quoting", UNQUOTABLE, used)
            return resolved

        return dict(map_call(call.tool, call.input, lambda text: into_text(text, edits(text)), command)), used

    def _edits(self, tool: str, text: str) -> list[Edit]:
        matches = [match for match in references.REFERENCE.finditer(text) if not self._is_quoted(tool, match)]
        found = [(match, self._look_up(match[1] or match[2])) for match in matches]
        if any(map(self._issued, references.ID.findall(references.REFERENCE.sub("", text)))):
            raise Refusal("mistyped reference", "it holds a secret's id without the rest. Write it as ${secret:id}.")
        return [Edit(*match.span(), pair.value, (pair,)) for match, pair in found]

    def _is_quoted(self, tool: str, reference: re.Match[str]) -> bool:
        """Whether it is an example, as in a manual, that the model has read and is writing back."""
        if tool not in ("write", "edit") or references.ID.fullmatch(reference[1] or reference[2]):
            return False
        given = (text for text in self._session.held.values() if not text.may_hold_placeholders)
        return any(reference[0] in text.source for text in given)

    def _issued(self, identifier: str) -> Pair | None:
        pairs = self._session.ledger.issued
        return next((pair for pair in pairs if pair.fixed and references.id_in(pair.placeholder) == identifier), None)

    def _look_up(self, identifier: str) -> Pair:
        if issued := self._issued(identifier):
            return issued
        value = self._store.look_up(identifier)
        if value is None:
            raise Refusal("unknown reference", "it holds a secret reference that does not exist. Copy the id exactly.")
        # The tool may well print the value, so it is followed from now on.
        ledger, marker = self._session.ledger, references.marker(identifier, "secret", value)
        ledger.rules.setdefault(_STORED.key, _STORED)
        return ledger.enter(Pair(value, marker, (_STORED.key,), follow=True, fixed=True))
