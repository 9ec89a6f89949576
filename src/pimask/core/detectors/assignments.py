"""Values that are given to a telling name, in any language or file format."""

from __future__ import annotations

from pimask.core.detectors.detector import Detector, Lazy, Match, Shape, Spans
from pimask.core.detectors.labelled import secret_at
from pimask.core.detectors.literals import ELEMENT, FIELD, PARAMETER, QUOTE, WHOLE_WORD, WORD
from pimask.core.detectors.names import STEMS, Kind, kind_of
from pimask.core.detectors.values import Setting

_Q = r"""(?:\\{0,3}["'`]|&quot;)"""
_GAP = r"[ \t]{0,80}+"
_SPACE = r"\s{0,80}+"
_OPENS = r"""(?=[bBuUrRL@]?\\{0,3}["'`])"""
_TYPE = (
    r"(?:\??: ?&?(?:'static )?[A-Za-z][\w.\[\]<>|?! ]{0,40}?|\[\w{0,20}\]"
    r"| (?:(?i:as )?(?i:string|text|n?varchar2?(?:\(\d+\))?)|\[\]byte))"
)
_FALLBACK = r"""(?:[\w.]{1,60}+(?:[(\[]["'][\w.-]{1,60}+["'][)\]])? ?(?:\|\||\?\?|\?:|or) ?)"""

# Each branch ends where the value starts. The first that fits decides, and its name says how to read on.
_LINKS = {
    "paired": rf"{_Q}?(?:</\w{{1,12}}>{_SPACE}<(?:string|value)>|,?{_SPACE}{_Q}?(?i:(?:parameter)?value|content){_Q}? ?[:=] ?"
    rf"""|"{_SPACE}\{{(?:[^{{}}]{{0,200}}?\s)?default{_GAP}={_GAP})""",
    "element": rf"""(?:{_Q}|(?: [\w:-]{{1,30}}+="[^"<>]{{0,80}}+"){{0,4}})>(?:<!\[CDATA\[|{_SPACE}(?:<value>)?)"""
    r"(?=[^<]{4,400}+</|[^<]{400})",
    "default": r"(?<=\$\{[\w.-]{1,80}):[-=]?(?=[^\s}]{4,200}+\})",
    "compared": rf"{_Q}?\]? ?(?:[=!]==?|\.equals\() ?{_OPENS}",
    "block": rf"{_Q}?{_GAP}[:=]{_GAP}(?:[|>][-+]?|\(|\\)?{_GAP}\r?\n{_SPACE}(?=\S{{8,400}}?(?<!:)[ \t]*\r?$|\S{{400}})",
    "wrapped": rf"{_Q}?\]?{_TYPE}??{_GAP}:?[:=]{_GAP}(?:(?:new )?[\w.:\[\]]{{0,40}}+\(|[\[{{]{_SPACE}){_OPENS}",
    "assigned": rf"(?:{_Q}[\])]?|\*\*|\])?(?:{_TYPE}(?= ?= ?{_OPENS}))?(?P<lead>{_GAP})"
    rf"(?P<operator>=>|:{{1,3}}=|[?+]=|\|\|=|=(?!=)|:(?!:|//)(?:\*\*)?|<-|：)(?P<trail>{_GAP})"
    rf"(?:{_FALLBACK}{_OPENS}|(?:Bearer|Basic|Token) |&\w+ |!!(?:str|binary) )?(?=[^\s,;)]{{4}}|{QUOTE}|\S{{8}})",
    "fallback": rf"{_Q}?[\])]? ?(?:\|\||\?\?|\?:|or) ?{_OPENS}",
    "argument": rf"(?:{_Q}\]?,{_SPACE}|\({_SPACE}){_OPENS}",
    "spaced": r"[ \t]{1,40}+(?:(?:is:?|->|\|) |是|为)?(?=[\"'`]|[^\s\d(]{0,40}+\d|(?<=(?:(?<![\w-])--?|ENV )[\w.-]{1,60} )\w)"
    r"|[是为]",
}
_WIDE_STEMS = "|".join(stem for stem in STEMS if not stem.isascii())
_PATTERN = Lazy(
    rf"(?P<tail>(?:{_WIDE_STEMS}|[\w.ñ-]{{1,64}}+(?<![.-])))(?:"
    + "|".join(f"(?P<{name}>{link})" for name, link in _LINKS.items())
    + ")"
)
_HEAD = Lazy(r"(?<=(?P<earlier>[A-Za-z]{2,12}+ )?(?P<head>[\w.-]{0,64}+))")
_LINE_START = Lazy(
    r"""(?<=(?:^|>|\\n)(?:[\w./-]{1,80}:)?(?:\d+[:\t])?(?P<indent>[ \t#*+-]{0,80}+)(?:export |set )?["']?)"""
)
_ALONE = Lazy(r"\S{1,400}+(?<![,;({\[])(?:[ \t]*\r?$|[ \t]+#)|\S{400}|[^\s<]{1,400}+</")
_DIGIT_THEN_SPACE = Lazy(r"(?=[^\s\d]{0,60}\d)[^\s,;)]{4,400}+(?:\s|$)")
_PHRASE = Lazy(r"[a-z]{2,12}+(?: [a-z]{2,12}+){3,23}+(?=\r?$)")
_CONNECTION = Lazy(r"(?i)(?:server|host|source|user(?: id|name)?|uid|database|endpoint|accountname|dsn|driver) ?=")
_PROSE = Lazy(r"[A-Z_]+\b|(?:option|flag|argument|parameter|switch|[a-z]{1,4})s?\b(?![^\s.,])")
_DEFAULT = Lazy(r"[^\s}]++")


def _read_assigned(match: Match, kind: Kind, name: str, start: int) -> Spans:
    text, position, operator = match.string, match.end(), match["operator"]
    before = text[start - 1] if start else "\n"
    tight = operator == "=" and not match["lead"] and not match["trail"]
    if tight and before in "?&":
        return secret_at(text, position, kind, Setting.PLAIN, name, PARAMETER)
    if (
        tight
        and before in ";\"' "
        and _CONNECTION.search(text, max(0, start - 120), start)
        and ";" in text[max(0, start - 2) : start]
    ):
        return secret_at(text, position, kind, Setting.PLAIN, name, FIELD)
    line = _LINE_START.match(text, start)
    if tight and (name.isupper() or name.startswith("-") or (line and not line["indent"].isspace())):
        return secret_at(text, position, kind, Setting.PLAIN, name, WHOLE_WORD if line else WORD)
    if line and _ALONE.match(text, position):
        statement = operator != ":" and (line["indent"] or name.startswith(("self.", "this.")))
        if not statement or _DIGIT_THEN_SPACE.match(text, position):
            return secret_at(text, position, kind, Setting.LINE, name, WHOLE_WORD)
    if line and kind is Kind.PASSWORD and _PHRASE.match(text, position):
        return secret_at(text, position, kind, Setting.PLAIN, name, _PHRASE)
    setting = Setting.LINE if _DIGIT_THEN_SPACE.match(text, position) else Setting.CODE
    return secret_at(text, position, kind, setting, name)


def _read(match: Match) -> Spans:
    text, position, link = match.string, match.end(), match.lastgroup
    ahead = _HEAD.match(text, match.start())
    assert ahead is not None  # every part of the pattern is optional
    name, start = ahead["head"] + match["tail"], ahead.start("head")
    kind = kind_of(name)
    if kind in (Kind.KEY, Kind.TOKEN) and ahead["earlier"] and name.isalpha():
        kind = kind_of(ahead["earlier"] + name)
    if kind is None:
        return ()
    if link == "assigned":
        return _read_assigned(match, kind, name, start)
    if link == "element":
        return (
            secret_at(text, position, kind, Setting.PLAIN, name, ELEMENT) if text[start - 1 : start] in "<:\"'" else ()
        )
    if link == "default":
        return secret_at(text, position, kind, Setting.PLAIN, name, _DEFAULT)
    if link == "paired":
        return secret_at(text, position, kind, Setting.LINE, name)
    if link == "wrapped" and kind is not Kind.PASSWORD:
        kind = Kind.KEY
    sure = link == "fallback" or (link == "spaced" and (name.startswith("--") or ahead["earlier"] == "ENV "))
    if link == "argument" and kind is Kind.PASSWORD:
        sure = name.rpartition(".")[2].startswith(("set", "with")) and "," not in match[link]
    if link == "spaced" and kind is Kind.PASSWORD and not sure:
        sure = bool(_LINE_START.match(text, start) and text[position] in "\"'" and _ALONE.match(text, position))
    if sure and text[position].isalpha() and name.startswith("--"):
        sure = not _PROSE.match(text, position)
    return secret_at(text, position, kind, Setting.PLAIN if sure else Setting.GUESS, name)


ASSIGNMENT = Detector(
    "secret-assignment",
    "secret",
    (Shape(_PATTERN, STEMS, _read, any_case=True),),
    hits=(
        "REDIS_PASS=«<a20>»",
        "export PGPASSWORD=«sunflower»",
        "SMTP_PASSWORD=«a7+k/Q,p=&x#9)»",
        'dbPass = "«blue harbor lantern 9»"',
        "JWT_SECRET=«correct-horse-battery»",
        "acme_pat: «<a30>»",
        "  passphrase: «ample river stone quartz»",
        "[db]\npassword = «Winter2031!»",
        '{"apiKey":"«<h32>»","user":"x"}',
        r'"{\"password\": \"«<a12>»\"}"',
        "X-Auth-Key: «<h37>»",
        'var mailToken string = "«<a32>»"',
        'const SIGNING_KEY: &str = "«<a44>»";',
        "'secret' => '«<a24>»',",
        "Host=db;Uid=sa;Pwd=«two words 7»;Port=1",
        "/v1/items?api_key=«<a32>»&page=2",
        "<dbPassword>«s3cret!»</dbPassword>",
        '<add key="MailPassword" value="«<a14>»"/>',
        "<key>ApiToken</key>\n<string>«<a30>»</string>",
        "- name: API_SECRET\n  value: «<a20>»",
        'variable "db_password" {\n  type = string\n  default = "«<a14>»"\n}',
        "api_token: |\n  «<a40>»\n",
        "url: ${DB_PASSWORD:-«devpass1»}",
        'client.setPassword("«opensesame»")',
        'os.getenv("APP_SECRET", "«<a24>»")',
        'const key = process.env.API_KEY || "«<a24>»";',
        'secret = SecretStr("«<a24>»")',
        'if password == "«Tr0ub4dor»":',
        '#define WIFI_PASSWORD "«<a12>»"',
        "deploy --token «<a24>» --force",
        "java -Ddb.password=«tiger» -jar app.jar",
        "the password is «Maple#2931» for now",
        "数据库密码：«<a12>»，请保密",
    ),
    near_misses=(
        "secret = load_secret(path)",
        "connect(user=user, password=password)",
        "    password: SecretBytes",
        "self.password = value",
        "this.apiKey = options.apiKey;",
        "SMTP_PASSWORD=$MAIL_PASS",
        "token: ${{ secrets.DEPLOY }}",
        "api_key: <paste-it>",
        'API_KEY = "YOUR_API_KEY"',
        'PASSWORD_FIELD = "user_password"',
        '"password": "Please enter your password"',
        '["username", "password", "hostname"]',
        "private_key: ~/.ssh/id_ed25519",
        "OLDPWD=/home/ida/src",
        "max_tokens: 12800000",
        'token: "keyword.operator"',
        '"password=" + password + "&x=1"',
        "public_key: <a44>",
        'key = "backgroundColor"',
        "pass the --password option",
    ),
)
