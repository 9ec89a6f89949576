"""Has a model do small jobs in real Pi, with pimask and without, and prints results, steps and leaks."""

from __future__ import annotations

import argparse
import contextlib
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from benchmarks.jobs import results
from benchmarks.jobs.catalogue import JOBS
from benchmarks.jobs.hosted import Hosted
from benchmarks.jobs.job import Job
from benchmarks.jobs.manual import Keyboard, Manual, Seat
from benchmarks.jobs.results import SIDES, Side
from benchmarks.jobs.running import Model, NoReply, run


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.jobs", description=__doc__)
    folder = argparse.ArgumentParser(add_help=False)
    folder.add_argument("folder", type=Path, help="where the results accumulate")
    choice = argparse.ArgumentParser(add_help=False, parents=[folder])
    choice.add_argument("--job", action="append", choices=JOBS, metavar="NAME", help="only this job; can be repeated")
    choice.add_argument("--side", choices=SIDES, help="only with pimask, or only without")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="print each job's name and prompt")
    hosted = commands.add_parser("run", parents=[choice], help="ask a model that your Pi has")
    hosted.add_argument("--provider", required=True)
    hosted.add_argument("--model", required=True, help="as for pi, so MODEL:LEVEL sets the level of thinking")
    hosted.add_argument("--extension", action="append", default=[], type=Path, help="one that brings the provider")
    commands.add_parser("manual", parents=[choice], help="print the requests, and read the replies from the keyboard")
    commands.add_parser("serve", parents=[choice], help="manual mode for many players, each with a one-shot command")
    commands.add_parser("table", parents=[folder], help="print the results so far")
    return parser.parse_args()


def _run_and_save(job: Job, side: Side, model: Model, folder: Path) -> None:
    result = run(job, side, model)
    result.save(folder)
    print(f"{result}\n", end="", flush=True)


def _serve(runs: Sequence[tuple[Job, Side]], folder: Path) -> None:
    """A run's Pi starts only when its player comes, so a seat that waits costs nothing."""

    def serve(job: Job, side: Side, seat: Seat) -> None:
        with contextlib.closing(seat), contextlib.suppress(EOFError):
            seat.wait_for_player()
            _run_and_save(job, side, Manual(seat), folder)

    seats = [(job, side, Seat()) for job, side in runs]
    print("\n".join(f"{job.name:20}{side:9}{seat.command}" for job, side, seat in seats), flush=True)
    threads = [threading.Thread(target=serve, args=each) for each in seats]
    for thread in threads:
        thread.start()
    try:
        for thread in threads:
            thread.join()
    finally:
        for *_, seat in seats:
            seat.close()


def main() -> None:
    args = _arguments()
    if args.command == "list":
        print("\n".join(f"{job.name:20}{job.prompt}" for job in JOBS.values()))
        return
    if args.command != "table":
        # Each Pi has its own process group, and must be ended from here.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        runs = [(JOBS[name], side) for name in args.job or JOBS for side in SIDES if args.side in {None, side}]
        if args.command == "serve":
            _serve(runs, args.folder)
        elif args.command == "manual":
            print(Keyboard.HELP)
            for job, side in runs:
                _run_and_save(job, side, Manual(Keyboard()), args.folder)
        else:
            for job, side in runs:
                _run_and_save(job, side, Hosted(args.provider, args.model, args.extension), args.folder)
    print(results.table(results.load(args.folder)))


if __name__ == "__main__":
    try:
        main()
    except NoReply as error:
        sys.exit(str(error))
    except (EOFError, KeyboardInterrupt):
        sys.exit("\nStopped. The finished runs are saved.")
