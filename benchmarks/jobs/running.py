"""Runs one job once, in real Pi and a throwaway home, and judges what comes of it."""

from __future__ import annotations

import os
import shlex
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Protocol

from benchmarks.jobs.job import Job, Outcome
from benchmarks.jobs.results import Result, Side
from harness import CHECKOUT, Home, Pi, Provider, Received
from harness.received import text_of
from harness.turn import Event

MOST_STEPS = 30

_RECORDER = Path(__file__).with_name("recorder.ts")
# These would bring in files from above the project, or from a home that is not the throwaway one.
_ISOLATION = ("--no-context-files", "--no-skills", "--no-approve")


class NoReply(Exception):
    """The run says nothing about the job, as when the model's name or the login is wrong."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def patience(self) -> float:
        """The seconds without a sign of life after which a run is given up."""

    def connect(self, home: Home) -> list[str]:
        """Make this model the one that a Pi in the home talks to. Returns Pi's flags for that."""


def run(job: Job, side: Side, model: Model) -> Result:
    # Pi tells the model its working directory, so the folder's name must give nothing away.
    with tempfile.TemporaryDirectory() as root, closing(Provider()) as provider:
        home = Home(Path(root), provider)
        job.lay_out(home.project)
        home.settings(shellPath=str(_plain_shell(home)))
        if side == "with":
            home.protect({"preset": "personal"})
        flags = model.connect(home)
        record = home.write(home.root / "requests.jsonl", "")
        home.env["RECORDED_REQUESTS"] = str(record)
        pi = Pi(home, [CHECKOUT, _RECORDER] if side == "with" else [_RECORDER], model.patience)
        try:
            obstacle = _converse(pi, flags, job.prompt)
        finally:
            pi.stop()
        if provider.script_error:
            raise provider.script_error
        if not (steps := _steps(pi)):
            raise NoReply(f"The model never replied, so there is no result. {obstacle}")

        answer = text_of(steps[-1]["content"])
        fault = obstacle or job.fault(Outcome(home.project, answer))
        requests = [Received("", line, 0) for line in record.read_bytes().splitlines()]
        leaks = job.leaked("\n".join(request.text for request in requests))
        return Result(model.name, job.name, side, fault, len(steps), leaks, answer, [each.body for each in requests])


def _plain_shell(home: Home) -> Path:
    """A shell for the model's commands whose variables hold no API key, and do not tell one side from the other."""
    ours = (CHECKOUT, (CHECKOUT / ".toolchain").resolve())
    folders = os.environ["PATH"].split(os.pathsep)
    path = os.pathsep.join(name for name in folders if not any(Path(name).is_relative_to(own) for own in ours))
    command = ["env", "-i", f"HOME={home.user}", "LANG=C.UTF-8", f"PATH={path}", "bash"]
    return home.program("shell", f'exec {shlex.join(command)} "$@"')


def _converse(pi: Pi, flags: list[str], prompt: str) -> str | None:
    """Returns what kept the model from finishing, if anything did."""

    def is_last(event: Event) -> bool:
        return event["type"] == "agent_settled" or (event["type"] == "turn_end" and len(_steps(pi)) >= MOST_STEPS)

    try:
        pi.start(*_ISOLATION, *flags)
        if pi.call("prompt", message=prompt)["disposition"] == "started":
            pi.wait_for(is_last)
    except AssertionError as failure:  # This is how the harness says that Pi has refused, ended or hung.
        return str(failure)
    replies, steps = pi.so_far.messages("assistant"), _steps(pi)
    if len(steps) == MOST_STEPS and steps[-1]["stopReason"] == "toolUse":
        return f"not done after {MOST_STEPS} steps"
    return None if steps and steps[-1] is replies[-1] else f"Pi stopped with an error: {pi.so_far.shown}"


def _steps(pi: Pi) -> list[Event]:
    """The model's replies. A request that failed, and that Pi may have tried again, is not a step."""
    replies = pi.so_far.messages("assistant")
    return [reply for reply in replies if reply["stopReason"] not in {"error", "aborted"}][:MOST_STEPS]
