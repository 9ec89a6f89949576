"""Detects a value by the name that it is given, as in `DB_PASSWORD=…`, in any language or file format."""

from __future__ import annotations

from string import ascii_lowercase

from pimask.core.finding.detectors.detector import Detector, Lazy, Match, Shape, Spans
from pimask.core.finding.detectors.labelled import secret_at
from pimask.core.finding.detectors.links import LINKS, Label
from pimask.core.finding.detectors.literals import WHOLE_WORD
from pimask.core.finding.detectors.names import STEMS, Kind, kind_of
from pimask.core.finding.detectors.values import Setting, is_secret
from pimask.core.finding.labels.labelled import Judge, Labelled

_WIDE_STEMS = "|".join(stem for stem in STEMS if not stem.isascii())
# Matches a name from its stem (`pass`, `token`) to its end. The group `head` is the part before the stem.
_NAME = Lazy(
    r"(?<=(?P<head>[\w.-]{0,64}+))"
    rf"(?:[\w.ñ-]{{1,64}}+|{_WIDE_STEMS})"
    # These rule out a name that is only mentioned, as in `token expires soon`, `f(token)` or `token;`.
    r"(?! (?!is |or |as |string |text |n?varchar|value |content )[a-z]{1,20}+(?:\s|[.,)]\s))"
    r"(?![);}]|, ?(?!value)\w|\((?![bBuUrRL@]?[\\\"'`]|\s)|:\r?\n\s{0,80}+\w{1,40}+[ (.]|\r?\n"
    r"(?!\s{0,80}+[\"']?(?i:value)))"
)
# Captures the word before a name, such as `access` in `access key`.
_EARLIER_WORD = Lazy(r"(?<=(?P<word>[A-Za-z]{2,12}+ ))")
# Matches `--name ` within a command, or a Dockerfile's `ENV name `. It skips prose (`the --token option`) and usage
# text (`--token TOKEN`).
_FLAG = Lazy(
    r"(?:--(?=[a-z])(?<=(?:[^\s:.,]|\\\r?\n)(?<!\b(?:the|a|an|or|and|use|with|via|pass))[ \t]{1,40}+--)|ENV )"
    r"(?P<name>[\w.-]{2,64}+) "
    r"(?![-=]|[A-Z_]*(?:PASS|PWD?|KEY|TOKEN|SECRET|TEXT|STR|VALUE|ARG)[A-Z_]*\b"
    r"|(?:option|flag|argument|parameter|switch|require|[a-z]{1,4})s?\b(?![^\s.,]))"
)


def _read_name(match: Match) -> Spans:
    """If the name suggests a secret, read its value through the first link (`=`, `:` and so on) that follows it."""
    text, start, end = match.string, match.start("head"), match.end()
    name = text[start:end]
    kind = kind_of(name)
    if kind is None:
        return ()
    for link, read in LINKS.get(text[end : end + 1], ()):
        if linked := link.anchored.match(text, end):
            if text.startswith(text[start : linked.end()], linked.end()):
                return ()  # The label is repeated, and the repeat gets a match of its own.
            if kind in (Kind.KEY, Kind.TOKEN) and name.isalpha() and (earlier := _EARLIER_WORD.match(text, start)):
                kind = kind_of(earlier["word"] + name)
            return read(Label(name, start, kind), linked) if kind else ()
    return ()


def _read_flag(match: Match) -> Spans:
    kind = kind_of(match["name"])
    return secret_at(match.string, match.end(), kind, Setting.PLAIN, match["name"], WHOLE_WORD) if kind else ()


def _judge(labelled: Labelled) -> Spans:
    kind = kind_of(labelled.label)
    return labelled.spans() if kind and is_secret(kind, labelled.value, labelled.setting, labelled.label) else ()


ASSIGNMENT = Detector(
    "secret-assignment",
    "Secret in an assignment",
    (
        Shape(_NAME, STEMS, _read_name, any_case=True),
        Shape(_FLAG, ("ENV ", *(f"--{letter}" for letter in ascii_lowercase)), _read_flag),
    ),
    judges=(Judge(STEMS, kind_of, _judge),),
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
        "<keyMaterial>«<a12>»</keyMaterial>",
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
        "seed_phrase = «" + " ".join(["lantern", "orchard", "whisper"] * 8) + "»",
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
        "--- PASS: TestParse2 (0.00s)",
        "#define CKO_SECRET_KEY 0x00000004UL",
        "    sessionPass uint32 // how many so far",
        "    APP_SECRET=settings_of['secret'],",
        '    "password": chosen_phrase\n}',
        'fields = ("password1", "password2")',
        "kms_key_id: arn:aws:kms:eu-west-1:<d12>:key/<uuid>",
        "key: AAAAB3NzaC1yc2E<a80>",
        "password_encryption=scram-sha-256",
        "update_password: on_create",
    ),
)
