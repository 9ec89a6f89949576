"""This module parses envguard.json, the format of pi-envguard, and lays several such files over each other."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from pydantic import Field

from pimask.config.document import Document
from pimask.config.outline import Path
from pimask.config.validation import Count, Model, Names, Text, salvage
from pimask.config.variables import DEFAULT_GLOBS, select
from pimask.core.policy import EnvGuard

_LIST = "protectedEnvironmentVariables"
_LENGTHS = ("prefix", "suffix", "minimum_length")
_LISTS = {"replacement", "prepended", "appended"}
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_GLOB = re.compile(r"!?[A-Za-z0-9_*?]+")


class EnvGuardFile(Model):
    """Keeps variables from shell commands, and redacts their values in tool results."""

    closed: ClassVar[bool] = True
    has_comments: ClassVar[bool] = False

    replacement: Names = Field(
        default=[], alias="protectedEnvironmentVariables", description="Globs that replace the inherited list."
    )
    prepended: Names = Field(
        default=[], alias="+protectedEnvironmentVariables", description="Globs to put before the inherited list."
    )
    appended: Names = Field(
        default=[], alias="protectedEnvironmentVariables+", description="Globs to put after the inherited list."
    )
    filter_bash: bool = Field(
        default=True, alias="filterBashEnvironment", description="Unset the variables for commands."
    )
    redact_bash: bool = Field(default=True, alias="redactBashToolResults", description="Redact what bash returns.")
    redact_builtin: bool = Field(
        default=False, alias="redactOtherBuiltinToolResults", description="Redact what Pi's other tools return."
    )
    redact_third_party: bool = Field(
        default=False, alias="redactThirdPartyToolResults", description="Redact what extensions' tools return."
    )
    minimum_length: int = Field(
        default=8, ge=1, alias="minimumRedactionValueLength", description="Shorter values are not redacted."
    )
    prefix: Count = Field(default=4, alias="visiblePrefixLength", description="Characters left visible at the start.")
    suffix: Count = Field(default=0, alias="visibleSuffixLength", description="Characters left visible at the end.")
    marker: Text = Field(default="****", alias="redactionMarker", description="Stands for the hidden part.")


class Layer(NamedTuple):
    """The envguard settings of one file. `path` leads to them where they are an option of masking.config.json."""

    settings: EnvGuardFile
    document: Document
    path: Path = ()


def read(document: Document) -> Layer:
    return checked(Layer(salvage(document, EnvGuardFile, document.settings), document))


def checked(layer: Layer) -> Layer:
    """Report the problems of a layer's lists of globs, and return the layer."""
    given = layer.settings.model_fields_set & _LISTS
    if "replacement" in given and len(given) > 1:
        layer.document.error("config-list-conflict", (*layer.path, _LIST), field=_LIST)
    for name in sorted(given):
        warn_of_dead_globs(layer.document, getattr(layer.settings, name), (*layer.path, _alias(name)))
    return layer


def warn_of_dead_globs(document: Document, globs: Sequence[str], path: Path) -> None:
    """Warn of each glob that no shell variable's name could match."""
    for index, glob in enumerate(globs):
        if not _GLOB.fullmatch(glob):
            document.warn("config-dead-glob", (*path, index), field=str(path[-1]))


def resolve(layers: Sequence[Layer], env: Mapping[str, str]) -> tuple[EnvGuard, tuple[str, ...]]:
    """Let each layer override those before it, and return the resulting settings and globs."""
    guard = EnvGuard()
    globs: tuple[str, ...] = DEFAULT_GLOBS
    for settings, _, _ in layers:
        given = settings.model_fields_set
        globs = laid_over(globs, settings)
        guard = replace(guard, **{name: getattr(settings, name) for name in given - _LISTS})
    if guard.prefix + guard.suffix >= guard.minimum_length:
        last, field = next(
            (layer, _alias(name))
            for layer in reversed(layers)
            for name in _LENGTHS
            if name in layer.settings.model_fields_set
        )
        last.document.error("config-shows-all", (*last.path, field), field=field)
    names = select(globs, filter(_SHELL_NAME.fullmatch, env))
    return replace(guard, variables=tuple((name, env[name]) for name in sorted(names))), globs


def laid_over(globs: Sequence[str], settings: EnvGuardFile) -> tuple[str, ...]:
    """Return the inherited globs as the file replaces or extends them."""
    inherited = settings.replacement if "replacement" in settings.model_fields_set else globs
    return (*settings.prepended, *inherited, *settings.appended)


def tighten(guard: EnvGuard | None, globs: Sequence[str], settings: EnvGuardFile) -> tuple[EnvGuard | None, list[str]]:
    """Apply a file that is not confirmed. Return the resulting settings, and the fields that were not granted.

    Such a file may have the user's variables unset for commands, and nothing else. Even more redaction loosens, because
    abcd**** shows the model four real characters where a placeholder shows none.
    """
    given = settings.model_fields_set
    if guard and "filter_bash" in given and settings.filter_bash:
        guard = replace(guard, filter_bash=True)
    asks = [] if guard else ["envguard"]
    if laid_over(globs, settings) != tuple(globs):
        asks.append(_LIST)
    in_force = guard or EnvGuard()
    asks += (_alias(name) for name in sorted(given - _LISTS) if getattr(settings, name) != getattr(in_force, name))
    return guard, asks


def _alias(name: str) -> str:
    return EnvGuardFile.model_fields[name].alias or name
