"""This module owns the option `nameModel`: who may switch the model on, and who may choose it.

A model that finds nothing would switch protection off unseen, so no project chooses one, even after it is confirmed.
"""

from __future__ import annotations

import os
import re

from pimask.config.document import Document
from pimask.config.settings import Settings

_PATH = ("options", "nameModel")
_FOLDER = re.compile(r"[~./\\]|[A-Za-z]:")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@\w[\w.-]*)?", re.ASCII)


def check(document: Document, wanted: bool | str) -> None:
    if isinstance(wanted, bool):
        return
    if not _may_choose(document):
        document.warn("config-name-model-choice", _PATH, field="nameModel")
    elif "\0" in wanted or not (_FOLDER.match(wanted) or _HUB_NAME.fullmatch(wanted)):
        document.error("config-name-model", _PATH, field="nameModel")


def apply(settings: Settings, document: Document, wanted: bool | str) -> None:
    """Apply the option of a file that has the user's authority, or a team's."""
    settings.name_model = bool(wanted)
    if isinstance(wanted, str) and _may_choose(document):
        beside = os.path.join(os.path.dirname(document.source.path), wanted)
        settings.chosen_name_model = os.path.abspath(beside) if wanted.startswith(".") else wanted


def tighten(settings: Settings, document: Document, wanted: bool | str) -> bool:
    """Apply what an unconfirmed file may, and return whether that was all. Switching on starts a download."""
    if wanted and document.source.level == "policy":
        apply(settings, document, wanted)
    return bool(wanted) == settings.name_model


def _may_choose(document: Document) -> bool:
    return document.source.level in ("global", "policy")
