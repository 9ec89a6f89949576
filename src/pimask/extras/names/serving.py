"""The name model as a slow finder. Only the finder's own process imports this module, and with it the extra."""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from pimask.extras.model import Progress, Refusal
from pimask.extras.names import decoding, files
from pimask.extras.names.tagger import Tagger

_KNOWN_SENTENCE = "Yesterday our colleague Maria Schneider flew from London to Madrid."
_KNOWN_NAME = "Maria Schneider"
_DOWNLOAD_SECONDS = 3600


class NameModel:
    def __init__(self, folder: Path) -> None:
        self._tagger = Tagger(folder)

    def check(self) -> bool:
        """This judges the model's own verdict on each word, since decoding could make up for a wrong one."""
        marked = [word for word in self._tagger.words(_KNOWN_SENTENCE) if word.probability > 0.5]
        return " ".join(_KNOWN_SENTENCE[word.start : word.end] for word in marked) == _KNOWN_NAME

    def answer(self, question: Any, content: bytes) -> tuple[list[tuple[int, int]], bytes]:
        """The start and end of each name in a passage, counted in characters."""
        text = content.decode()
        return decoding.names(text, self._tagger.words(text)), b""


def load(model: str, progress: Progress) -> NameModel:
    try:
        folder = files.at_hand(model) or _download(model, progress)
        progress("loading the model")
        return NameModel(folder)
    except files.UnusableModel as error:
        raise Refusal("NAME_MODEL", str(error)) from None
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # Each of the libraries has exceptions of its own for a damaged file.
        raise Refusal("NAME_MODEL", f"its files could not be read ({type(error).__name__})") from None


def _download(model: str, progress: Progress) -> Path:
    started, pool = time.monotonic(), ThreadPoolExecutor(1)
    download = pool.submit(files.download, model)
    while not wait([download], timeout=1).done:
        if (elapsed := time.monotonic() - started) > _DOWNLOAD_SECONDS:
            raise files.UnusableModel("its download did not end in an hour")
        progress(f"downloading the model, once ({elapsed:.0f} s)")
    return download.result()
