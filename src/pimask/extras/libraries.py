"""The only way to the libraries that would report to their makers. ruff refuses any other import of them.

Each reads its switch once, as it loads, and onnxruntime has stored a device id by the time that its functions can be
called. In the product only a finder's process comes here, so the variables of the user's own programs stay as they are.
"""

from __future__ import annotations

import os
from importlib import import_module
from typing import Any


def onnxruntime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    runtime = import_module("onnxruntime")
    runtime.disable_telemetry_events()  # Builds that use Windows' own tracing ignore the variable.
    return runtime


def hub_client() -> Any:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Its downloader, hf-xet, reads this too.
    return import_module("huggingface_hub")
