"""Makes a copy of a session that can be shared: everything that pimask knows of or finds in it is masked."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import field
from pathlib import Path

from pimask.app.file_values import FileValues
from pimask.core.fault import Problem
from pimask.core.finding.scan import Checkpoint
from pimask.core.frozen import frozen
from pimask.core.placeholders.keys import ConversationKey
from pimask.core.policy import Policy
from pimask.saved import journal
from pimask.saved.session_file import SessionFile
from pimask.session import Session
from pimask.ui.text import count


@frozen()
class Scrubbed:
    text: str = field(repr=False)
    masked: int  # distinct values
    images: int
    left_out: int  # lines that are not JSON, and texts that could not be scanned in time
    saved: journal.Saved = field(repr=False)  # what the machine key opened of pimask's own entries
    notices: tuple[Problem, ...] = ()  # the limits that reading the files of secrets has met

    @property
    def forgotten(self) -> bool:
        return bool(self.saved.foreign or self.saved.damaged)

    def cautions(self) -> list[str]:
        """What the user has to know before they share the copy."""
        cautions = []
        if self.forgotten:
            moved = self.saved.foreign
            cause = "was masked under another machine's key" if moved else "has damaged entries of pimask's"
            cautions.append(f"This session {cause}. A value that no rule matches now may be left in the copy.")
        if self.left_out:
            cautions.append(f"Left out {count(self.left_out, 'part')} that could not be read or scanned.")
        if self.images:
            cautions.append(f"It holds {count(self.images, 'image')}, which the copy keeps unread.")
        return cautions


def scrub(
    file: SessionFile,
    policy: Policy,
    machine_key: bytes,
    checkpoint: Checkpoint = lambda: None,
    folders: Iterable[Path] = (),
) -> Scrubbed:
    """`folders` are the working folders whose files are read for secrets."""
    saved = journal.read(machine_key, file.journal)
    key = ConversationKey(machine_key, saved.salt or os.urandom(16))
    session = Session(policy, key, saved.changes, checkpoint)
    session.follow_made_up()
    notices = []
    for folder in folders:
        files = FileValues(session, folder)
        files.refresh()
        notices += files.take_notices()
    for command, output in file.runs():
        session.follow_printed(command, output)
    results = session.mask_all(file.texts(key.id))
    text = file.rewritten(key.id, lambda source, may_hold_placeholders: results[source, may_hold_placeholders].masked)
    values = {pair.value for result in results.values() for edit in result.edits or () for pair in edit.pairs}
    withheld = sum(result.withheld is not None for result in results.values())
    return Scrubbed(text, len(values), file.images, file.damaged_lines + withheld, saved, tuple(dict.fromkeys(notices)))
