"""Keeps the result of each run as a file in a folder, and prints the table of all that are there."""

from __future__ import annotations

import dataclasses
import json
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

Side = Literal["without", "with"]
SIDES: tuple[Side, ...] = ("without", "with")

_VERSION = 1


@dataclass(frozen=True)
class Result:
    model: str
    job: str
    side: Side
    fault: str | None  # None if the result is right
    steps: int  # the model's replies
    leaks: list[str]  # the job's real values that were sent
    answer: str  # the last reply, as the user saw it
    requests: list[dict[str, Any]]  # as the provider got them

    def save(self, folder: Path) -> None:
        """Each run has a file of its own, which appears whole, so that runs and readers need no lock."""
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{self.job}.{self.side}.{uuid.uuid4().hex[:8]}.partial"
        document = {"version": _VERSION, **dataclasses.asdict(self)}
        partial.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding="utf-8")
        partial.rename(partial.with_suffix(".json"))

    def __str__(self) -> str:
        verdict = "right" if self.fault is None else f"wrong ({' '.join(self.fault.split())[:300]})"
        return f"{self.job}, {self.side} pimask: {verdict}, {self.steps} steps, {len(self.leaks)} leaks"


def load(folder: Path) -> list[Result]:
    results = []
    for path in sorted(folder.glob("*.json")):
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or document.pop("version", None) != _VERSION:
            raise SystemExit(f"{path} is not a result of this benchmark.")
        results.append(Result(**document))
    return results


def table(results: Sequence[Result]) -> str:
    models = sorted({result.model for result in results})
    parts = ("\n".join(_table_of(model, [each for each in results if each.model == model])) for model in models)
    return "\n\n".join(parts) or "There are no results."


def _table_of(model: str, results: Sequence[Result]) -> Iterator[str]:
    jobs = {
        job: [[each for each in results if (each.job, each.side) == (job, side)] for side in SIDES]
        for job in sorted({result.job for result in results})
    }
    yield f"Model: {model}"
    yield f"{'':20}{'Without pimask':>24}{'With pimask':>24}"
    yield _row("Job", [("Right", "Steps", "Leaks")] * 2)
    for job, sides in jobs.items():
        yield _row(job, [_cells([runs]) if runs else ("-", "-", "-") for runs in sides])
    # A job that has run on one side only would skew the comparison.
    if compared := [sides for sides in jobs.values() if all(sides)]:
        without, masked = zip(*compared, strict=True)
        yield _row(f"All {len(compared)} compared", [_cells(without), _cells(masked)])
        if _steps(without):
            yield f"Steps with pimask: {_steps(masked) / _steps(without):.2f} times those without"
    for result in results:
        if result.fault is not None:
            yield str(result)
        if result.side == "with" and result.leaks:
            yield f"{result.job}, with pimask, leaked: {', '.join(result.leaks)}"


def _steps(jobs: Sequence[Sequence[Result]]) -> float:
    """Each job counts once, however often it has run."""
    return sum(fmean(run.steps for run in runs) for runs in jobs)


def _cells(jobs: Sequence[Sequence[Result]]) -> tuple[str, str, str]:
    runs = [run for each in jobs for run in each]
    right = sum(run.fault is None for run in runs)
    return f"{right}/{len(runs)}", f"{_steps(jobs):.1f}", str(sum(len(run.leaks) for run in runs))


def _row(title: str, sides: Sequence[Sequence[str]]) -> str:
    return f"{title:20}" + "".join(f"{cell:>8}" for cells in sides for cell in cells)
