"""This module holds the six default rules of pi-secret-mask, which its users rely on.

They apply only where a config of that format exists. They are broader than the detectors, and rank after them.
"""

from __future__ import annotations

from pimask.core.policy import Rule

_KEY_WORDS = "API_KEY|TOKEN|SECRET|PASSWORD|PASSWD|PRIVATE_KEY|AUTH"
_FIELDS = "api_key|(?:access|refresh|id)_token|(?:client_)?secret|password|private_key|authorization"
_PARAMETERS = "(?:access|refresh|id)_token|client_secret|code(?:_verifier|_challenge)?|state|nonce"
_PREFIXES = "sk-|ghp_|github_pat_|glpat-|xoxb-|npm_|pypi-|hf_|AIza|AKIA|ASIA"
_CREDENTIAL = r"[\w.~+/-]{16,}=*"

# These two keep a rule from matching plain code: a name, a number, an attribute, a call, a path or a template.
_LETTERS_AND_DIGITS = r"(?=[^\s\"',;]{0,64}\d)(?=[^\s\"',;]{0,64}[a-z])"
_NOT_CODE = r"(?![$<{%~./]|[\w.]{1,64}(?:[(\[<]|://)|[a-z_]+\d?(?:\.[a-z_]+\d?){1,8}(?![\w.]))"
# A field that holds a template, or the name of a variable, has no value of its own.
_TEMPLATE = r"[<{]|\$[{(]|\$[a-z]+(?:_[a-z\d]+)+[\"']|\$(?:password|token|secret)[\"']"

_RULES = (
    (
        "private-key-block",
        "Private key block",
        r"(-----BEGIN [A-Z ]{0,24}PRIVATE KEY-----(?:[\w\s+/=:,.\\]|-(?!-)){1,20000}-----END [A-Z ]{0,24}KEY-----)",
        "",
    ),
    (
        "auth-header-token",
        "Authorization credential",
        rf"authorization *[:=] *(?:bearer|basic|token) +({_CREDENTIAL})"
        rf"|\b(?:bearer|basic|token) +(?![a-z]+(?:[-_./][a-z]+)+(?![\w+/-]))({_CREDENTIAL})",
        "i",
    ),
    (
        "sensitive-query-param",
        "Sensitive query parameter",
        rf"[?&](?:{_PARAMETERS})=(?![$<{{]|%\(|%7B)([^\s&#\"'`<>\\)\]}},;]{{8,}})",
        "i",
    ),
    (
        "secret-assignment",
        "Value of a sensitive key",
        rf"(?:{_KEY_WORDS})\w{{0,40}} *[:=] *[\"']?{_LETTERS_AND_DIGITS}{_NOT_CODE}([^\s\"',;&)<`\\]{{8,}})",
        "i",
    ),
    (
        "json-secret-field",
        "Sensitive JSON field",
        rf"[\"'](?:{_FIELDS})[\"'] *: *[\"'](?:(?:bearer|basic|token) )?"
        rf"(?!{_TEMPLATE}|bearer |basic )([^\"'\n]{{8,}})[\"']",
        "i",
    ),
    (
        "known-token-prefix",
        "Token with a known prefix",
        rf"\b((?:{_PREFIXES})(?=[\w-]{{0,64}}[A-Z\d])[\w-]{{12,}})",
        "",
    ),
)


def default_rules() -> list[Rule]:
    return [
        Rule(name, label, "built-in", pattern=pattern, flags=flags, reference=True)
        for name, label, pattern, flags in _RULES
    ]
