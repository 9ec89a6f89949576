"""Holds a tool call to the scopes of the values in it, and asks the user where a scope says to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from pimask.app.activity import Activity
from pimask.app.choices import Choices
from pimask.app.config_files import ConfigFiles
from pimask.app.family import Family
from pimask.app.refusal import Refusal
from pimask.app.reporter import Reporter
from pimask.core.data import texts
from pimask.core.edits import Pair
from pimask.core.policy import Rule
from pimask.core.values import fold
from pimask.guards.destinations import Verdict, judge, reach_of, valid_destination
from pimask.session import Session
from pimask.ui.screen import Flow, choose

_PLACES = {
    "host": "be sent to {hosts}",
    "tool": "be given to the {tool} tool",
    "local": "be used in a local call",
    "unclear": "be used where its destination cannot be told",
}


class Destinations:
    def __init__(
        self,
        session: Session,
        config: ConfigFiles,
        choices: Choices,
        family: Family,
        activity: Activity,
        reporter: Reporter,
    ) -> None:
        self._session, self._config, self._choices = session, config, choices
        self._family, self._activity, self._screen = family, activity, reporter.screen

    def clear(self, tool: str, arguments: dict[str, Any], restored: Sequence[Pair]) -> Flow[None]:
        """Raises a Refusal unless each value in the call may go where the call would take it."""
        # The arguments are searched as well: a script's nested call, for one, has no placeholders of its own.
        found = self._session.protected_in("\n".join(texts(arguments)))
        for pair in restored:
            found.setdefault(pair.value, set()).update(pair.rules)
        if not found:
            return
        pairs = restored or [Pair(value, "", tuple(sorted(rule_keys))) for value, rule_keys in found.items()]
        reach = reach_of(tool, arguments)
        verdicts = (
            (rule, verdict)
            for rule_key in sorted(set().union(*found.values()))
            for rule in self._rules_with_a_say(rule_key)
            if rule.scope is not None
            for verdict in judge(rule.scope, tool, reach, self._config.policy().trusted_destinations)
        )
        for rule, verdict in verdicts:
            if verdict.outcome == "notice":
                message = f'pimask restored "{rule.label}" in a {tool} call whose destination it cannot tell.'
                self._screen.notify(message, "warning")
                continue
            place = _PLACES[verdict.cause].format(hosts=", ".join(verdict.hosts), tool=tool)
            if not (yield from self._allowed(rule, tool, verdict, place)):
                self._screen.notify(f'pimask refused a {tool} call: "{rule.label}" may not {place}.', "warning")
                hosts = ", ".join(self._for_the_model(host, found) for host in verdict.hosts)
                told = _PLACES[verdict.cause].format(hosts=hosts, tool=tool)
                reason = f"it holds a protected value that may not {told}. Ask the user before trying another way."
                raise Refusal(f"may not {place}", reason, pairs)
        self._activity.record("restored", pairs, f"{tool} to {', '.join(reach.hosts)}" if reach.hosts else tool)

    def _rules_with_a_say(self, rule_key: str) -> list[Rule]:
        """A value that a parent or a child has handed over keeps the scopes that it has there."""
        own = self._session.rules_with(rule_key)
        others = self._family.scoped_rules(rule_key, {source.path for source in self._config.sources})
        by_scope = {rule.scope: rule for rule in others if all(rule.scope != twin.scope for twin in own)}
        return [*own, *by_scope.values()]

    def _for_the_model(self, host: str, values: Iterable[str]) -> str:
        """A host can be made of a value, and comes here in lower case or punycode, which the gate would not know."""
        for value in sorted(values, key=len, reverse=True):
            if pair := self._session.ledger.by_value.get(value):
                host = host.replace(fold(value), fold(pair.placeholder))
            in_punycode = "xn--" in host and not value.isascii()
            if in_punycode or any(run in host for run in re.findall(r"[^\W_]{6,}", fold(value))):
                return "a host that is named after a protected value"
        return host

    def _allowed(self, rule: Rule, tool: str, verdict: Verdict, place: str) -> Flow[bool]:
        if rule.scope is None or rule.scope.on_refuse == "block":
            return False
        grants = {(rule.key, verdict.cause, target) for target in verdict.hosts or (tool,)}
        if grants.issubset(self._choices.destinations):
            return True
        options = ["Allow once", "Allow for this session"]
        if verdict.cause == "host" and all(map(valid_destination, verdict.hosts)):
            options.append("Always allow, for every protected value")
        answer = yield from choose(f'The model wants "{rule.label}" to {place}.', [*options, "Refuse"])
        if answer is None or answer == len(options):
            return False
        if answer == 1:
            self._choices.destinations += sorted(grants)
        if answer == 2:
            from pimask.config.edit import add_trusted_destination

            for host in verdict.hosts:
                self._config.edit("global", partial(add_trusted_destination, host=host))
        return True
