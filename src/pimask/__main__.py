"""Runs the command, also as a plain script: an environment that the shim built does not have the package."""

import sys
from pathlib import Path

if not __package__:
    sys.path[0] = str(Path(__file__).parent.parent)

from pimask.cli import main

if __name__ == "__main__":  # Each worker of `pimask scan` imports this file again.
    main(prog_name="pimask")
