"""This module owns the small file that `pimask install` writes into Pi's extensions folder.

Pi does not look inside Python packages, so that file tells it where the shim is, and which Python to use.
"""

from __future__ import annotations

import json
from pathlib import Path

import pimask
from pimask.disk.places import Places

_HEADER = "// Written by `pimask install` (format 1). `pimask uninstall` removes it.\n"


def shim_path() -> Path:
    """Return the shim's entry point. A wheel carries it inside the package, and a checkout has it beside `src`."""
    package = Path(pimask.__file__).resolve().parent
    carried = package / "extension"
    return (carried if carried.is_dir() else package.parent.parent / "extension") / "pimask.ts"


def loader_path(places: Places) -> Path:
    return places.agent / "extensions" / "pimask.ts"


def is_loader(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(b"// Written by `pimask install`")


def loader_text(python: str) -> str:
    return (
        f"{_HEADER}export {{ default }} from {json.dumps(shim_path().as_posix())};\n"
        f"process.env.PIMASK_PYTHON ||= {json.dumps(python)};\n"
    )
