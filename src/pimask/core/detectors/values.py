"""Whether a labelled value is a secret, or else code, a stand-in or a caption."""

from __future__ import annotations

from enum import Enum, auto

from pimask.core.detectors.detector import Lazy
from pimask.core.detectors.names import Kind, vocabulary, words_of
from pimask.core.detectors.randomness import digit_count, is_filler, is_opaque, is_words, noise


class Setting(Enum):
    """How sure the syntax makes it that the value is literal text."""

    QUOTED = auto()
    PLAIN = auto()  # unquoted where nothing is evaluated: dotenv, a URL, a flag, XML
    LINE = auto()  # unquoted and alone on its line, as in YAML and INI, but also in source code
    CODE = auto()  # unquoted among other things


_SAMPLE = 200
_REFERENCE = Lazy(
    r"(?s)\$[A-Za-z_][A-Za-z_]*\d?(?:[/:.].*)?$|\$[A-Z_][A-Z0-9_]*$|\$\d$|.*(?:\$\{|\$\(|\{\{|\#\{|<%|%\(\w+\)|\{\w*\}|\{[a-z_][\w.]+[}\[(])"
    r"|%\w+%$|.*%[sdrv](?![A-Za-z0-9])|<.*>$|<[\w-]+$|\[[\w .:-]*\]?$|\{.*\}$|\(.*\)$|@[\w.]+@$|__\w+__$|[@:?*&!][a-z_]+$|\$env:"
    r"|ENC\[|ENC\(|(?:op|vault|env|file|ref\+\w+|arn|secretsmanager|ssm|keyring|classpath):|!(?:vault|secret|Ref|Sub)\b"
)
_STAND_IN = Lazy(
    r"(?i)(?:.*[\W_])?(?:your|redacted|placeholder|insert|replace[\W_]?(?:me|with|this)|goes[\W_]here|todo|tbd)"
    r"(?:[\W_]|$|api|pass|secret|token|key|access|client)|.*[\W_]here$|x{3,}$"
)
_PLACE = Lazy(
    r"(?:~|\.{1,2}|[A-Za-z]:)[/\\]|/(?:[a-z.][a-z0-9_.-]*+(?:/|$)){2}|/[a-z_-]+$|[a-z][a-z0-9+]{1,15}://|www\."
    r"|[\w./\\-]+\.(?:pem|key|crt|json|ya?ml|txt|p12|pfx|jks|pub|env|py|[cm]?[jt]s|html?|md|conf|cfg|ini|xml|png|svg)$"
    r"|sha(?:1|256|384|512)[-:]|ssh-(?:rsa|ed25519|dss) |[\^~]?v?\d+\.\d+\.[\dx]|[<>]=? ?\d|\d{4}-\d\d-\d\d|-----|--[a-z]"
)
_EXPRESSION = Lazy(
    r"[-+!*&~@$]{0,2}[A-Za-z_$][\w$]*+(?:(?:\??\.|!\.|->|::)[A-Za-z_$#][\w$]*+)*+(?:(?P<call>[(\[<{`]|\??\.[(\[]|\.$)|[!?:]?$)"
)
_NAME = Lazy(r"[A-Za-z]+\d{0,3}(?:[_.:/-]+[A-Za-z]+\d{0,3})+|[A-Z]?[a-z]+(?:[A-Z]+[a-z]*)+")
_VARIABLE = Lazy(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|(?i:x)-[A-Za-z-]+|[A-Za-z_]+(?:\.[A-Za-z_]+)+")
_NUMBER = Lazy(r"[-+]?(?:0[xX][0-9A-Fa-f]{1,16}|[\d_.]+)[A-Za-z]?")
_PATTERN = Lazy(r"\\[dwsb]|\[[\^\w]-?\w?-|\(\?|\.[*+]")

_SYNTAX = vocabulary(
    "none null nil undefined true false yes no on off str string bytes bool boolean int integer number any object "
    "optional required unknown never void text char varchar self this new await async function lambda not if in is "
    "empty unset hidden masked omitted disabled enabled default auto value input prompt include omit same-origin "
    "bearer basic digest token name type n/a *** missing invalid incorrect error failed expired ok okay and or the "
    "return yield typeof const var let env stdin ask x files compat"
)
_CAPTION = vocabulary(
    "the a an is are was be to of for in with your you not must should please enter and or this that if no can cannot "
    "at least do does will has have invalid required new from by as it use"
)
_LABELS = vocabulary("password passwords passwd pwd pass passphrase secret token key auth credential credentials")


def is_stand_in(value: str) -> bool:
    """Whether the text only marks where a secret would go."""
    value = value[:_SAMPLE]
    return is_filler(value) or bool(_REFERENCE.match(value) or _STAND_IN.match(value)) or value.lower() in _SYNTAX


def _is_code(value: str, setting: Setting) -> bool:
    if setting in (Setting.QUOTED, Setting.PLAIN) or is_opaque(value):
        return False
    if not (value[0].isalnum() or setting is Setting.LINE) or value[0] in "([{/\\-<|>=*&":
        return True
    expression = _EXPRESSION.match(value)
    if expression is None:
        return setting is Setting.CODE and not digit_count(value)
    if expression["call"]:
        return noise(expression[0]) < 0.5 or len(expression[0]) < 6 or value.endswith((")", "]"))
    if "." in value or "->" in value or "::" in value:
        return digit_count(value) < 3
    if digit_count(value):
        return digit_count(value) < 3 and is_words(value) and (setting is Setting.CODE or "_" in value)
    return setting is Setting.CODE or bool(_NAME.fullmatch(value)) or "_" in value or value.isupper()


def _is_caption(value: str, name: str) -> bool:
    """Whether the text is about a secret: a message, a translation, or the name of the field or of its variable."""
    words = words_of(value)
    if " " in value:
        return not digit_count(value) * 4 > len(value) and (
            not (_CAPTION.isdisjoint(words) and _LABELS.isdisjoint(words))
            or not value.isascii()
            or value.endswith((":", " ", "."))
            or (value[0].isupper() and value.count(" ") < 3 and not digit_count(value))
        )
    if not value.isascii():
        return not digit_count(value)
    if digit_count(value) > 1:
        return False
    if _VARIABLE.fullmatch(value) and is_words(value):
        return True
    if digit_count(value) or not words:
        return False
    named = words_of(name)
    return (
        "".join(words) in "".join(named)
        or "".join(words).endswith("".join(named[-2:]))
        and len(named) > 1
        or value.endswith(":")
    )


def is_secret(kind: Kind, value: str, setting: Setting, name: str = "") -> bool:
    value = value[:_SAMPLE]
    if len(value) < (4 if kind is Kind.PASSWORD else 6 if kind is Kind.SECRET else 8):
        return False
    if kind is Kind.KEY:
        return len(value) >= 16 and is_generated(value) and not _is_code(value, setting)
    if _is_code(value, setting) or is_stand_in(value) or _PLACE.match(value):
        return False
    if is_opaque(value):
        return True
    if _is_caption(value, name) or (_PATTERN.search(value) and "\\" in value):
        return False
    if kind is Kind.PASSWORD:
        return any(map(str.isalnum, value)) and not (setting is Setting.CODE and _NUMBER.fullmatch(value))
    if _NUMBER.fullmatch(value):
        return value.isdigit() and len(value) >= (12 if setting is Setting.CODE else 8)
    mixed = digit_count(value) > 0 and value.isascii()
    if kind is Kind.SECRET:
        return mixed or (len(value) >= 8 and setting is not Setting.CODE)
    if " " in value:
        return False
    if setting is Setting.PLAIN and name.isupper():
        return True
    words = set(words_of(value))
    return (
        (mixed and (digit_count(value) > 2 or not _NAME.fullmatch(value)))
        or not (is_words(value) or len(value) < 12)
        or bool(words & {"secret", "token"} and len(words) > 1 and "-" in value)
    )


def is_generated(value: str) -> bool:
    """Whether the value is random, and no path, address, digest or stand-in."""
    if not is_opaque(value) or _PLACE.match(value) or is_stand_in(value):
        return False
    return digit_count(value) > 0 or not (
        _VARIABLE.fullmatch(value) or (_NAME.fullmatch(value) and noise(value) < 0.55)
    )
