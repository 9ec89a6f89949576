"""Detects secrets by their place in a well-known kind of file, such as a Kubernetes manifest or `.netrc`."""

from __future__ import annotations

from collections.abc import Iterator

from pimask.core.finding.detectors.detector import Detector, Lazy, Match, Shape, Spans, checked
from pimask.core.finding.detectors.issuers import AWS_HOSTS
from pimask.core.finding.detectors.labelled import password_follows
from pimask.core.finding.detectors.values import is_dummy, is_generated
from pimask.core.finding.detectors.web import is_login

# Matches an indented YAML line `name: value`, whose value is quoted, bare or the opening of a block (`|`, `>`).
_ENTRY = Lazy(
    r"""(?P<indent> +)["']?[\w.-]+["']?: +(?:(?P<block>[|>][-+]?)|"(?P<value>.+)"|'(?P<value>.+)'|"""
    r"""(?P<value>[^\s#].*?))"""
    r"(?: #.*|</\w+>.*)?\r?$"
)
_SECTION = Lazy(r"[ -]*(?:data|stringData): *\r?$")
# Splits a YAML line into its indent, with any list dashes, and its first few characters.
_INDENT = Lazy(r"(?P<indent>[ -]*+)(?P<rest>[^\r\n]{0,12})")
_JSON_ENTRY = Lazy(r'"[\w.-]+"\s*:\s*"(?P<value>(?:[^"\\]++|\\.)++)"')
# Matches the `kind` field that follows a JSON manifest's data.
_KIND_AFTER = Lazy(r'\s*,\s*(?:"immutable":\s*\w+,\s*)?"kind":\s*"(?P<kind>\w+)"')
_KIND = Lazy(r'"kind":\s*"(?P<kind>\w+)"')
_LONGEST_METADATA = 4000


def _manifest_start(text: str, line: int, depth: int) -> int:
    """Walk back from the `kind:` line to the manifest's first line. kubectl sorts keys, so `data` comes earlier."""
    while line and "-" not in text[line : line + depth]:
        previous = text.rfind("\n", 0, line - 1) + 1
        shape = _INDENT.match(text, previous)
        if shape is None or shape["indent"].startswith("---"):
            break
        if shape["rest"] and (len(shape["indent"]) < depth or shape["rest"].startswith("kind: Secret")):
            break
        if len(shape["indent"]) == depth and shape["rest"].startswith("kind:"):
            break
        line = previous
    return line


def _manifest_lines(text: str, kind: int, depth: int) -> Iterator[tuple[int, int, int]]:
    """The start, end and indent of each line of the mapping that holds the line at `kind`."""
    start = first = _manifest_start(text, kind, depth)
    while start < len(text) and (shape := _INDENT.match(text, start)):
        end = text.find("\n", start)
        end, indent = len(text) if end < 0 else end, shape["indent"]
        if indent.startswith("---") and len(indent) <= depth + 3:
            return
        if shape["rest"] and not shape["rest"].startswith("#"):
            if start > first and (len(indent) < depth or "-" in indent[:depth]):
                return
            if start > kind and shape["rest"].startswith("kind: Secret"):
                return
            yield start, end, len(indent)
        start = end + 1


def _read_manifest(match: Match) -> Spans:
    """Report each value under `data` or `stringData` of a Secret in YAML."""
    text, depth = match.string, len(match["indent"])
    spans: list[tuple[int, int]] = []
    inside, block = False, 0
    for start, end, indent in _manifest_lines(text, match.start("indent"), depth):
        if indent == depth:
            inside, block = _SECTION.match(text, start, end) is not None, 0
        elif inside and block and indent > block:
            spans.append((start + indent, start + len(text[start:end].rstrip())))
        elif inside and (entry := _ENTRY.match(text, start, end)):
            block = indent if entry["block"] else 0
            if entry["value"] and not is_dummy(entry["value"]):
                spans.append(entry.span("value"))
    return spans


def _read_json_manifest(match: Match) -> Spans:
    """Report each value of a JSON `data` object, if the nearest `kind` says that it belongs to a Secret."""
    text = match.string
    before = text.rfind('"kind":', max(0, match.start() - _LONGEST_METADATA), match.start())
    kind = _KIND_AFTER.match(text, match.end()) or (_KIND.match(text, before) if before >= 0 else None)
    if not kind or kind["kind"] not in ("Secret", "SecretList"):
        return ()
    entries = _JSON_ENTRY.floating.finditer(text, *match.span("entries"))
    return [entry.span("value") for entry in entries if not is_dummy(entry["value"])]


FILES = (
    Detector(
        "kubernetes-secret",
        "Kubernetes Secret",
        (
            Shape(
                Lazy(r"""(?<=^(?P<indent>[ -]{0,40}+))kind: ["']?Secret\b(?![\w,;\[])"""),
                ("kind: Secret", 'kind: "Secret', "kind: 'Secret"),
                _read_manifest,
            ),
            Shape(
                Lazy(r'"(?:data|stringData)": ?\{(?P<entries>(?:\s*+"[\w.-]++": ?"(?:[^"\\\n]++|\\.)*+",?)++)\s*+\}'),
                ('"data":', '"stringData":'),
                _read_json_manifest,
            ),
        ),
        hits=(
            "kind: Secret\nmetadata:\n  name: shop\ndata:\n  dsn: «<a22>==»\nstringData:\n  user: '«ida»'\n",
            "items:\n- data:\n    a: «<a16>»\n  kind: Secret\n- data:\n    b: plain\n  kind: ConfigMap\n",
            "data:\n  a: plain\nkind: ConfigMap\n---\ndata:\n  b: |\n    «<a64>»\n    «<a12>»\nkind: Secret\n",
            '{"data": {"a": "«<a16>»", "b": "«<a8>»"}, "kind": "Secret"}',
        ),
        near_misses=(
            "kind: SecretStore\ndata:\n  a: <a16>",
            "kind: Secret\ndata:\n  a: {{ .Values.a | b64enc }}",
            '{"kind": "ConfigMap", "data": {"a": "<a16>"}}',
        ),
    ),
    Detector(
        "docker-auth",
        "Registry login",
        (
            Shape(
                Lazy(r'(?:"auth": ?"|_auth ?= ?"?)(?P<value>(?=[a-z]*+[A-Z0-9])[A-Za-z0-9+/]{8,}+={0,2})(?![\w.(])'),
                ('"auth":', "_auth=", "_auth ="),
                checked(is_login),
            ),
        ),
        hits=('{"auths": {"r.example.org": {"auth": "«aWRhOm9wZW4=»"}}}', "_auth=«aWRhOm9wZW4=»"),
        near_misses=('"auth": "ApiKeyProvider"',),
    ),
    Detector(
        "netrc",
        "Password in .netrc",
        (
            Shape(
                Lazy(
                    r"password(?<=(?:machine\s{1,20}\S{1,200}|default)\s{1,20}"
                    r"(?:login\s{1,20}\S{1,200}\s{1,20})?password)[ \t]{1,20}"
                    r"(?:(?<=login\s{1,20}\S{1,200}\s{1,20}password\s{1,20})|(?=\S{1,400}\s{1,20}login\s))"
                ),
                ("password ", "password\t"),
                password_follows,
            ),
        ),
        hits=("machine api.example.org\n  login ida\n  password «marigold»\n", "machine m password «<a9>» login ida"),
        near_misses=("the default password should change",),
    ),
    Detector(
        "pgpass",
        "Password in .pgpass",
        (
            Shape(
                Lazy(
                    r"(?<=(?:^|[>\"'])(?:[\w.-]{1,200}+|\*)):(?:[56]43\d|5439|[12]543\d|2506\d|26257|\*):"
                    r"(?:[\w-]{1,64}+|\*):(?:[A-Za-z_][\w.@-]{0,63}+|\*):"
                    r"""(?P<value>(?:(?!</)[^\s"']){1,400}+)"""
                ),
                (":543", ":643", ":1543", ":2543", ":2506", ":26257", ":*:"),
                checked(lambda value: value != "password" and value.strip("*:") and not is_dummy(value)),
            ),
        ),
        hits=("db.example.org:5432:shop:ida:«<a12>»", "*:*:*:postgres:«marigold»"),
        near_misses=("daemon:*:1:1:System:/var/root:/usr/bin/false", "host:5432:database:username:password"),
    ),
    Detector(
        "aws-secret-access-key",
        "AWS secret key",
        (
            Shape(
                Lazy(
                    r"A[KS]IA[A-Z0-9]{16}(?s:.{1,120}?)(?<![A-Za-z0-9+/])(?P<value>[A-Za-z0-9+/]{40})(?![A-Za-z0-9+/=])"
                ),
                ("AKIA", "ASIA"),
                checked(lambda value: is_generated(value) and not value.islower()),
            ),
        ),
        hits=("ida,AKIA<U16>,«<a40>»",),
        near_misses=("AKIA<U16> in <h40>",),
        hosts=tuple(AWS_HOSTS.split()),
    ),
)
