import os
import subprocess
import sys

import pytest

from harness import CHECKOUT, PATIENCE
from pimask.disk.places import Places

OPENING = """
import sys
from pathlib import Path
from pimask.disk.places import Places
places, number = Places(Path(sys.argv[1]), Path(sys.argv[2])), int(sys.argv[3])
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def places(tmp_path):
    (tmp_path / "project").mkdir()
    return Places(tmp_path / "agent", tmp_path / "project")


@pytest.fixture
def at_once(places):
    """Runs code in several processes, released together, and gives what each printed."""

    def run(imports, code, processes=4):
        command = [sys.executable, "-c", imports + OPENING + code, places.agent, places.cwd]
        env = os.environ | {"PYTHONPATH": str(CHECKOUT / "src")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        running = [subprocess.Popen([*command, str(number)], env=env, **pipes) for number in range(processes)]
        for process in running:
            process.stdout.readline()
        for process in running:
            process.stdin.close()
        printed = []
        for process in running:
            with process:
                printed.append(process.stdout.read())
                assert process.wait(PATIENCE) == 0
        return printed

    return run
