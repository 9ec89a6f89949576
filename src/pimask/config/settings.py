"""Everything but the rules, while the files are being laid over each other."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from pimask.core.policy import Allowed

if TYPE_CHECKING:
    from pimask.config.envguard import Layer

Attachments = Literal["allow", "ask", "deny"]
Compaction = Literal["protected", "ask", "off"]
Disclosure = bool | Literal["per-rule"]

ALL_DETECTORS = "*"

# From the loosest value to the strictest. A setting with no entry has no direction that is safe.
STRICTNESS: dict[str, tuple[object, ...]] = {
    "enabled": (False, True),
    "show_status_bar": (False, True),
    "references": (False, True),
    "audit_log": (False, True),
    "attachments": ("allow", "ask", "deny"),
    "compaction": ("protected", "ask", "off"),
    "disclose_placeholders": (True, "per-rule", False),
}


@dataclass
class Settings:
    enabled: bool = True
    case_sensitive: bool = True
    show_status_bar: bool = True
    system_prompt_guidance: bool = False
    disclose_placeholders: Disclosure = False
    persist_history: bool = True
    references: bool = False
    audit_log: bool = False
    attachments: Attachments = "allow"
    compaction: Compaction = "protected"
    allowlist: list[Allowed] = field(default_factory=list)
    trusted_destinations: list[str] = field(default_factory=list)
    detectors: dict[str, bool] = field(default_factory=dict)
    environment: list[str] = field(default_factory=list)  # follows the default globs, or envguard's
    # Each unconfirmed file has its own list of globs, so that its exceptions take nothing from another file.
    unconfirmed_environment: list[list[str]] = field(default_factory=list)
    envguard: bool = False
    envguard_layers: list[Layer] = field(default_factory=list)
