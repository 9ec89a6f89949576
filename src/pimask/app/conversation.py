"""One conversation's state: its policy, its ledger and its history. Handlers act on it."""

from __future__ import annotations

import os
import time
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from pimask.app.calls import SessionStart
from pimask.app.family import VARIABLE, Family
from pimask.config import build_policy
from pimask.core.edits import Edit, Pair
from pimask.core.fault import Fault, Problem
from pimask.core.finding.scan import Checkpoint
from pimask.core.masking.cache import TextCache
from pimask.core.masking.masker import Masker
from pimask.core.placeholders import references
from pimask.core.placeholders.ledger import Changes, Ledger
from pimask.core.policy import Policy, Source
from pimask.core.restoring.stream import Cuts, Stream
from pimask.disk import machine_key
from pimask.disk.places import Places, errno_name
from pimask.disk.store import ReferenceStore
from pimask.disk.trust import TrustList
from pimask.guards.mistypes import Mistypes
from pimask.saved import history, journal
from pimask.saved.history import Event
from pimask.ui import diagnostics, panels
from pimask.ui.protecter_wording import say
from pimask.ui.screen import Emit, Screen
from pimask.ui.wording import language

_SALT = 16


class Conversation:
    def __init__(self, start: SessionStart, emit: Emit, checkpoint: Checkpoint = lambda: None) -> None:
        self.start, self.host = start, start.host
        self.emit, self.checkpoint = emit, checkpoint
        self.screen = Screen(emit)
        self.language = language(start.host.env, start.locale)
        self.places = Places.of(start.host.env, Path(start.cwd), Path(start.agent))
        self.trust = TrustList(self.places)
        self.streams: dict[str, Stream] = {}
        self.uncounted: list[list[Edit]] = []  # counted once the reply is in, so that the request does not wait
        self.hits: Counter[str] = Counter()
        self.last_block: tuple[Problem, ...] = ()
        self.blocked = False

        self.machine_key = self._machine_key()
        self.store = ReferenceStore(self.places.store, start.session, self.machine_key)
        saved = journal.read(self.machine_key, start.entries)
        self._journal = journal.Journal(self.machine_key, saved.salt or os.urandom(_SALT))
        self.ledger = Ledger(self._journal.key)
        self.ledger.replay(saved.changes)
        self.remembers_all = len(saved.changes) >= max(1, len(start.entries))
        self.choices = start.choices.for_session(start.session, start.cwd, saved.switched_on)
        self.places.project.reach(self.choices.folders_above)
        self._saved_on = saved.switched_on
        self._exported: dict[str, object] = {}
        self.family = Family(
            self.places.state, self.machine_key, self.ledger.key.id, start.session, start.pid, start.parent
        )
        self.events: deque[Event] = deque(saved.events, history.KEPT)
        self._unsaved_events: list[Event] = []
        if saved.salt is None:
            emit("entry", self._journal.entry(Changes()))
        if saved.foreign or saved.damaged:
            self.warn(
                Problem("SESSION_FOREIGN" if saved.foreign else "SESSION_DAMAGED", "migration", hint=str(saved.damaged))
            )

        self.sources: tuple[Source, ...] = ()
        self.problems: tuple[Problem, ...] = ()
        self.checked = False  # whether the files have been read since the current call began
        self._read: object = None
        self._policy = Policy()
        self.cache = TextCache(Masker(self._policy, self.ledger))
        self._adopt(self._policy)

    def _machine_key(self) -> bytes:
        try:
            return machine_key.machine_key(self.places)
        except OSError as error:
            self.warn(Problem("KEY_UNSAVED", "initialization", file=str(self.places.state), hint=errno_name(error)))
            return os.urandom(machine_key.SIZE)

    # The policy

    @property
    def masker(self) -> Masker:
        return self.cache.masker

    @property
    def enabled(self) -> bool:
        return self._enabled_by_default if self.choices.enabled is None else self.choices.enabled

    @property
    def _enabled_by_default(self) -> bool:
        return self._policy.enabled or self.family.parent_masks

    def switch(self, enabled: bool) -> None:
        """Switching back to what the config says leaves the matter to the config again."""
        self.choices.enabled = None if enabled == self._enabled_by_default and not self.problems else enabled
        self.save()

    def policy(self) -> Policy:
        """As the files stand in this call. There is no last good config."""
        if not self.checked:
            self.refresh()
        if self.problems:
            raise Fault(*self.problems)
        return self._policy

    def refresh(self, *, force: bool = False) -> bool:
        """Reads the config files, and says whether they have changed."""
        sources = self.places.sources(self.host.trusted)
        projects = [source for source in sources if source.level == "project"]
        try:
            confirmed: object = [source.path for source in projects if self._confirmed(source)]
        except Fault as fault:
            confirmed = fault.problems
        if (sources, self.host, confirmed) == self._read and not force:
            self.checked = True
            return False
        changed, self.sources = sources != self.sources, sources
        self.choices.folders_above = len(self.places.project.folders()) - 1
        try:
            self._check_emptied(sources)
            policy = build_policy(sources, self.host.env, self._confirmed)
        except Fault as fault:
            self.problems = fault.problems
        else:
            new_warnings = [warning for warning in policy.warnings if warning not in self._policy.warnings]
            if (policy.rules, policy.allowlist) != (self._policy.rules, self._policy.allowlist):
                self._adopt(policy)
            self._policy, self.problems, self.blocked = policy, (), False
            self.warn(*new_warnings)
        self._read, self.checked = (sources, self.host, confirmed), True
        guarded = self._policy.envguard is not None or any(source.format == "envguard" for source in sources)
        self.emit("inputs", {"wanted": guarded})
        self.show_status()
        return changed

    def _check_emptied(self, sources: Iterable[Source]) -> None:
        """An editor can empty a file for a moment while it saves. An empty file would mean that it has no rules."""
        filled = [source for source in sources if not source.blank or source.path in self.choices.filled]
        self.choices.filled = [source.path for source in filled]
        if emptied := [source.path for source in filled if source.blank]:
            raise Fault(*(Problem("CONFIG_EMPTIED", "configuration", file=path) for path in emptied))

    def _confirmed(self, source: Source) -> bool:
        """An outright no holds until /masking-reload, whatever writes to the trust list meanwhile."""
        return not self.choices.declined.get(source.digest) and self.trust.confirmed(source)

    def _adopt(self, policy: Policy) -> None:
        self.cache.use(Masker(policy, self.ledger))
        self.cuts = Cuts(self.masker.restorer)
        self.mistypes = Mistypes(self.masker.restorer)

    # Telling the user

    def report(self, heading: str, problems: Iterable[Problem]) -> str:
        return diagnostics.report(heading, list(problems), self.language, self.places.cwd)

    def warn(self, *problems: Problem, heading: str = "warning") -> None:
        if problems:
            self.screen.notify(self.report(heading, problems), "warning")

    def block(self, fault: Fault) -> None:
        self.last_block, self.blocked = fault.problems, True
        protecter = any(source.format == "protecter" for source in self.sources)
        details = say("details", self.language, command="/protecter status" if protecter else "/masking-status")
        self.screen.notify(f"{self.report('blocked', fault.problems)}\n{details}", "error")
        self.show_status()

    def show_status(self) -> None:
        policy = None if self.problems else self._policy
        self.screen.status("pimask", panels.status_bar(policy, self.enabled, self.blocked or not self.start.gate))

    # Remembering

    def label(self, key: str) -> str:
        return self.masker.rule(key).label

    def record(self, kind: Literal["masked", "restored", "refused"], pairs: Iterable[Pair], where: str = "") -> Event:
        event = Event(time.time(), kind, history.tally(pairs, self.label), where)
        self.events.append(event)
        if kind == "masked":
            self.hits.update({tally.key: tally.count for tally in event.tallies})
        if self._policy.persist_history:
            self._unsaved_events.append(event)
        return event

    def save(self) -> None:
        """Hands the shim what the session does not hold yet. It arrives before the answer that depends on it."""
        changes, events, self._unsaved_events = self.ledger.take_changes(), self._unsaved_events, []
        switched_on = self.choices.enabled is True
        if changes or events or switched_on != self._saved_on:
            self.emit(
                "entry", self._journal.entry(changes, events, None if switched_on == self._saved_on else switched_on)
            )
            self._saved_on = switched_on
        self.family.give(self.masker, changes.pairs.values())
        try:
            for pair in changes.pairs.values():
                if pair.fixed and (identifier := references.id_in(pair.placeholder)):
                    self.store.keep(identifier, pair.value, self.masker.rule(pair.rule).id)
        except OSError as error:  # the session has the value too, so the reference still works
            self.warn(Problem("SAVE_IO", "request", file=str(self.places.store), hint=errno_name(error)))

    def export(self) -> None:
        """Tells the shim what has to outlive this engine, and what this Pi's children need, if either has changed."""
        state = {
            "choices": asdict(self.choices),
            "variable": {"name": VARIABLE, "value": self.family.variable(self.enabled)},
        }
        for method, params in state.items():
            if self._exported.get(method) != params:
                self._exported[method] = params
                self.emit(method, params)
