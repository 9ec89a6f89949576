"""Asks the user what a request may not decide alone: a project's config, attachments and compaction."""

from __future__ import annotations

from pimask.app.choices import Choices
from pimask.app.config_files import ConfigFiles
from pimask.app.reporter import Reporter
from pimask.core.policy import Policy
from pimask.extras.finder import Results
from pimask.ui.protecter_wording import say
from pimask.ui.screen import Flow, choose
from pimask.ui.text import short_path

_ONCE, _FOR_THE_SESSION = 0, 1
_TOLD_OF_IMAGES = "images:unread"


class Permissions:
    def __init__(self, config: ConfigFiles, choices: Choices, reporter: Reporter, saved: Results) -> None:
        self._saved = saved
        self._config, self._choices, self._reporter = config, choices, reporter

    def policy(self) -> Flow[Policy]:
        """The policy, once the user has been asked about each project file that wants more than new rules."""
        for pending in self._config.policy().unconfirmed:
            source, declined = pending.source, self._choices.declined
            if source.digest in declined:
                continue
            name, asks = short_path(source.path, self._config.places.cwd), ", ".join(pending.asks)
            question = f"This project's config can weaken masking.\nFile: {name}\nIt sets: {asks}\nDo you trust it?"
            answer = yield from choose(question, ["Yes, until the file changes", "No, only add its rules"])
            if answer == 0:
                self._config.confirm(source)
            else:
                declined[source.digest] = answer == 1
                self._reporter.screen.notify(
                    f"pimask ignores these in {name}: {asks}. "
                    "To confirm the file, run /masking-reload or `pimask trust`.",
                    "warning",
                )
        return self._config.policy()

    def refused_attachments(self, names: list[str]) -> Flow[list[str]]:
        policy, choices = self._config.policy(), self._choices
        setting = policy.attachments
        if (
            names
            and (setting, policy.attachments_set_by) == ("allow", "default")
            and _TOLD_OF_IMAGES not in self._saved
        ):
            self._saved[_TOLD_OF_IMAGES] = True
            self._reporter.screen.notify(say("unread", self._reporter.language), "warning")
        if setting in ("allow", "scan") or (setting == "ask" and choices.all_attachments):
            return []
        if new := [name for name in dict.fromkeys(names) if name not in choices.attachments]:
            answer = (yield from self._ask("attach?", len(new))) if setting == "ask" else None
            allowed = answer in (_ONCE, _FOR_THE_SESSION)
            choices.all_attachments = answer == _FOR_THE_SESSION
            choices.attachments |= dict.fromkeys(new, allowed)
            if not allowed:
                self._reporter.screen.notify(say("left out", self._reporter.language, count=len(new)), "warning")
        self._config.policy()  # the config may have become invalid while the dialog was open
        return [name for name in names if setting == "deny" or not choices.attachments[name]]

    def may_summarise(self, kind: str) -> Flow[bool]:
        setting = self._config.policy().compaction
        if kind != "compaction":
            return True
        if setting == "off":
            self._reporter.screen.notify(say("no compaction", self._reporter.language), "warning")
            return False
        if setting == "ask" and not self._choices.compaction and self._reporter.has_dialogs:
            answer = yield from self._ask("compact?")
            self._choices.compaction = answer == _FOR_THE_SESSION
            return answer in (_ONCE, _FOR_THE_SESSION)
        return True

    def _ask(self, question: str, count: int = 0) -> Flow[int | None]:
        language = self._reporter.language
        answers = [say(answer, language) for answer in ("once", "for the session", "no")]
        return choose(say(question, language, count=count), answers)
