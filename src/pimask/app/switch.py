"""Decides whether masking is on. The user's own word comes first, then a parent Pi that masks, then the config."""

from __future__ import annotations

from pimask.app.choices import Choices
from pimask.app.config_files import ConfigFiles


class Switch:
    def __init__(self, config: ConfigFiles, choices: Choices, parent_masks: bool) -> None:
        self._config, self._choices, self._parent_masks = config, choices, parent_masks

    @property
    def enabled(self) -> bool:
        return self._default if self._choices.enabled is None else self._choices.enabled

    def set(self, enabled: bool) -> None:
        """Switching back to what a valid config says leaves the matter to the config again."""
        as_configured = enabled == self._default and not self._config.problems
        self._choices.enabled = None if as_configured else enabled

    @property
    def _default(self) -> bool:
        return self._parent_masks or self._config.masks
