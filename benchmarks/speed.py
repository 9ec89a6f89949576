"""Measures what masking costs: python -m benchmarks.speed [--beside FOLDER]... [--only PART]..."""

from __future__ import annotations

import argparse
import os
import platform
from pathlib import Path

from benchmarks import in_engine, in_pi


def main() -> int:
    parts = {**in_pi.PARTS, **in_engine.PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, action="append", default=[], help="another extension, to time as well")
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    missed = False
    for name in arguments.only or parts:
        rows = in_pi.PARTS[name](arguments.beside) if name in in_pi.PARTS else in_engine.PARTS[name]()
        for row in rows:
            print(f"{'ok  ' if row.met else 'MISS'} {row.work}: {row.figures} (target: {row.target})", flush=True)
            missed |= not row.met
    return missed


if __name__ == "__main__":
    raise SystemExit(main())
