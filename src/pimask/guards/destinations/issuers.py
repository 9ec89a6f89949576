"""Narrows a call's reach to the hosts that matter to an issuer's built-in scope.

Nobody chose that scope, so it must stay quiet in everyday work: this machine does not count, and neither does a URL in
a variable that has nothing to do with the token. A scope that the user wrote is judged on the whole reach.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from pimask.guards.destinations.reach import Reach
from pimask.guards.shell.machines import is_this_machine
from pimask.guards.shell.options import names

# The other words by which variables name an issuer, under the first word of its detector's name.
_OTHER_NAMES = {
    "anthropic": "claude",
    "alibaba": "aliyun alicloud oss",
    "atlassian": "jira confluence bitbucket",
    "aws": "s3 sqs sns dynamodb bedrock",
    "azure": "arm",
    "cloudflare": "cf",
    "crates": "cargo",
    "datadog": "dd",
    "digitalocean": "do spaces",
    "dockerhub": "docker",
    "github": "gh ghe octokit",
    "gitlab": "gl glab ci",
    "google": "gemini gcp gcs gcloud cloudsdk vertex firebase",
    "huggingface": "hf hugging",
    "kimi": "moonshot",
    "langsmith": "langchain",
    "newrelic": "relic",
    "npm": "yarn pnpm",
    "onepassword": "op",
    "paystack": "clerk stripe",
    "pypi": "pip twine uv poetry",
    "qwen": "dashscope",
    "rubygems": "gem bundle",
}
# These words say that a variable holds a credential, and not whose it is.
_CREDENTIAL_WORDS = names("token key secret password pat access auth id api")
# A variable with one of these words holds an address of the user's own application, and not where the token goes.
_RETURN_WORDS = names("callback redirect return success cancel homepage dsn")


def reach_for_issuer(reach: Reach, detector: str, values: Iterable[str], text: str) -> Reach:
    """`values` are the detector's tokens in the call, and `text` is all the text of the call."""
    issuer = detector.partition("-")[0]
    stems = [{word} for word in (issuer, *_OTHER_NAMES.get(issuer, "").split())]
    if reach.in_variables:
        # A client reads its key and its endpoint from variables that are named alike, whoever issued the key.
        stems += (_stem(name) for value in values for name in _variables_holding(value, text))

    def sets_endpoint(variable: str) -> bool:
        words = _words(variable)
        return words.isdisjoint(_RETURN_WORDS) and any(stem and stem <= words for stem in stems)

    def counts(host: str) -> bool:
        if is_this_machine(host):
            return host in reach.proxies
        return host not in reach.in_variables or any(map(sets_endpoint, reach.in_variables[host]))

    return Reach(tuple(filter(counts, reach.hosts)), reach.unclear)


def _variables_holding(value: str, text: str) -> list[str]:
    return re.findall(rf"""\b(\w+) ?= ?["']?{re.escape(value)}""", text)


def _stem(variable: str) -> set[str]:
    """Return the words that say whose credential a variable holds. `API_KEY` goes with `API_URL`."""
    words = _words(variable)
    return words - _CREDENTIAL_WORDS or words & {"api"}


def _words(variable: str) -> set[str]:
    return set(re.findall(r"[a-z\d]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", variable).lower()))
