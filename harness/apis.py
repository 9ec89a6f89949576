"""The provider APIs that the scripted model speaks: what Pi is told about each, and how each answers."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from harness.dialects import anthropic, completions, google, pi, responses
from harness.streams import Events, Stream


@dataclass(frozen=True)
class Api:
    name_in_pi: str
    events: Callable[[Stream], Events]
    settings: dict[str, Any] = field(default_factory=dict)  # more of the provider's entry in models.json


def _codex_login() -> str:
    """Pi reads an account's id from the key, which it takes for a JSON Web Token."""
    claims = {"https://api.openai.com/auth": {"chatgpt_account_id": "scripted"}}
    return f"unused.{base64.b64encode(json.dumps(claims).encode()).decode()}.unused"


APIS = {
    "openai": Api("openai-completions", completions.reasoning_content),
    "anthropic": Api("anthropic-messages", anthropic.messages),
    "openrouter": Api("openai-completions", completions.reasoning_details),
    "openrouter-claude": Api("openai-completions", completions.claude_details),
    "mistral": Api("mistral-conversations", completions.mistral),
    "responses": Api("openai-responses", responses.responses),
    "azure": Api("azure-openai-responses", responses.responses),
    "codex": Api("openai-codex-responses", responses.responses, {"apiKey": _codex_login()}),
    "google": Api("google-generative-ai", google.generate_content),
    "vertex": Api("google-vertex", google.generate_content),
    "interactions": Api("google-interactions", google.interactions, {"authHeader": True}),
    "pi": Api("pi-messages", pi.pi_messages),
}


def providers(url: str) -> dict[str, Any]:
    """The providers of models.json. Each has a path of its own, by which the server knows how to answer."""
    model = {"id": "scripted", "contextWindow": 50_000_000, "input": ["text", "image"], "reasoning": True}
    common = {"apiKey": "unused", "models": [model]}
    return {
        f"local-{name}": {**common, "api": api.name_in_pi, "baseUrl": f"{url}/{name}", **api.settings}
        for name, api in APIS.items()
    }


def api_at(path: str) -> Api:
    """A request to a path that names no API is answered as OpenAI's completions API would."""
    return APIS.get(path.split("/")[1], APIS["openai"])
