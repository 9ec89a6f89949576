"""Detects personal data. A pattern proposes a candidate, and a library that knows the numbering scheme decides."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial

from pimask.core.finding.detectors.detector import Detector, Lazy, Match, Shape, Spans
from pimask.core.finding.detectors.headings import ID_STEMS, PHONE_STEMS, Topic, topic_of
from pimask.core.finding.detectors.votes import is_cell
from pimask.core.finding.labels.labelled import Judge, Labelled
from pimask.core.text.people import is_common_word, is_given_name, is_surname
from pimask.core.text.spellings.numbers import significant
from pimask.core.values import DASHES, SPACES

_SPACES = f" \xa0\u2000-\u200a\u202f\u205f\u3000{SPACES}"
_SPACE = f"[{_SPACES}]"
_GAP = f"[{_SPACES}{DASHES}]"
_PHONE_GAP = f"[{_SPACES}{DASHES}.]"
# A checksum leaves little doubt, so the groups of such a number may have any of these between them.
_ANY_GAP = f"(?: ?[{DASHES}] ?|[{_SPACES}]{{1,2}}|[./_])"
_SIEVE_GAP = "[ ?./_-]{1,3}"
_START = r"(?<![A-Za-z0-9_]|\d[.-]|_-)"
_END = r"(?![A-Za-z0-9_]|[.-]\d)"
_SEPARATOR = Lazy(f"(?r){_SPACE}")
_FILE_ENDINGS = frozenset(
    {"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "ts", "css", "json", "service", "socket", "timer", "patch"}
    | {"tgz", "gz", "xz", "bz", "tar", "zip", "whl", "jar", "gem", "deb", "rpm", "mjs", "lock", "yaml", "yml", "txt"}
    | {"slice", "scope", "mount", "target", "mod", "html"}
)
_LETTER = r"[A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u024f\u0300-\u052f\u1e00-\u1eff]"  # Latin, Greek and Cyrillic
# Matches a signed decimal number or a US postal code.
_NO_PHONE = Lazy(r"\+\d{4,}\.\d+|\d{5}-\d{4}")
# Matches among the bytes of a hexadecimal dump.
_AMONG_BYTES = r"(?<=\b[0-9a-f]{2} (?<!\bde )|Buffer )\d\d |(?:\d\d ){5}[0-9a-f]{2}\b"
_VERSION = Lazy(r"v?\d+\.\d+[.-]")
_TOLD_END = r"(?![\w(]|[.:/-]\w)"
_TOLD_NUMBER = Lazy(
    rf"(?!\d{{4}}-\d\d-\d\d(?!\d))\(?\+?\d(?:[{_SPACES}{DASHES}./()]{{0,3}}\d){{5,21}}[Xx]?{_TOLD_END}|\d{{3}}[\d.()-]{{7,14}}(?=x\d)"
)
_TOLD_ID = Lazy(rf"[A-Z]{{0,6}}(?:[ .-]?\d){{5,18}}(?:[ -]?[A-Z]{{1,6}}\d{{0,2}})?{_TOLD_END}")
_TOLD_IBAN = Lazy(rf"[A-Z]{{2}}\d\d(?:[ .-]?[A-Z\d]{{4}}){{2,7}}(?:[ .-]?[A-Z\d]{{1,3}})?{_TOLD_END}")
_TOLD_EMAIL = Lazy(rf"\w[\w.+-]{{0,63}}@[A-Za-z][A-Za-z0-9-]{{1,62}}{_TOLD_END}")
# A phone number that starts with 0 and has no country code is tried in each of these regions.
_TRUNK_REGIONS = ("GB", "DE", "FR", "CN", "JP", "AU", "IN", "NL", "KR")
# Matches the leading digits and lengths that the card networks use.
_CARD_NETWORK = Lazy(r"4\d{12}(?:\d{3}){0,2}|(?:5[0-8]|2[2-7]|6\d|35|81)\d{14,17}|3[47]\d{13}|3[0689]\d{12,14}")


def _longest(valid: Callable[[str], bool], match: Match) -> Spans:
    """A candidate with spaces may have run on into the next word or number, so it is shortened until it is valid."""
    value = match["value"]
    while not valid(value):
        gap = _SEPARATOR.search(value)
        if not gap:
            return ()
        value = value[: gap.start()]
    return ((match.start(), match.start() + len(value)),)


def _number(first: str, rest: str, valid: Callable[[str], bool], sieve: str) -> tuple[Shape]:
    """Build the shape of a number that starts like `first`, matches `rest` as a whole, and passes `valid`."""
    # The match consumes one character, so that a failed candidate does not hide one that starts inside it.
    pattern = Lazy(f"(?={first}){_START}(?=(?P<value>{rest}){_END}).")
    return (Shape(pattern, read=partial(_longest, valid), sieve=sieve),)


def _under(topic: Topic, stems: tuple[str, ...], shape: Lazy, digits: range) -> tuple[Judge]:
    """Build the judge of a value that its label announces. It needs no separators and no checksum."""

    def read(labelled: Labelled) -> Spans:
        # A number may have spaces, at which the reader ends an unquoted value.
        end = labelled.end if labelled.quoted or is_cell(labelled) else None
        found = shape.match(labelled.text, labelled.start, end)
        if not found or len(_digits(found[0])) not in digits or len(set(found[0])) == 1:
            return ()
        return (found.span(),)

    return (Judge(stems, lambda label: topic_of(label) is topic, read),)


def _digits(value: str) -> str:
    return "".join(filter(str.isdigit, value))


@lru_cache(maxsize=1024)
def _is_phone(value: str) -> bool:
    if len(_digits(value)) < 8 or _NO_PHONE.fullmatch(value):
        return False
    import phonenumbers

    regions: tuple[str | None, ...] = ("CN", "US")
    if value.startswith(("+", "(+")):
        regions = (None,)
    elif value.lstrip("(").startswith("0"):
        regions = _TRUNK_REGIONS
    number = ("+" if "+" in value else "") + significant(value)
    for region in regions:
        try:
            if phonenumbers.is_valid_number(phonenumbers.parse(number, region)):
                return True
        except phonenumbers.NumberParseException:
            continue
    return False


def _is_card(value: str) -> bool:
    from stdnum import luhn

    digits = _digits(value)
    if len(value) > 16 and value.isdigit() and not value.startswith("62"):
        return (
            False  # One in ten of the 64-bit ids in a log passes the checksum, and only UnionPay's are often as long.
        )
    return bool(_CARD_NETWORK.fullmatch(digits) and luhn.is_valid(digits))


def _is_iban(value: str) -> bool:
    if value[:2].islower() and set(value) <= set("0123456789abcdef-"):
        return False  # One digest in a hundred passes the checksum.
    from stdnum import iban

    return len(value) >= 15 and bool(iban.is_valid("".join(filter(str.isalnum, value)), check_country=False))


def _is_ssn(value: str) -> bool:
    from stdnum.us import ssn

    return bool(ssn.is_valid(_digits(value)))


def _is_resident_id(value: str) -> bool:
    from stdnum.cn import ric
    from stdnum.exceptions import ValidationError

    value = "".join(filter(str.isalnum, value))
    if len(value) != 18:
        return False
    # The library's full check also wants a county that it lists, and cards outlive counties.
    try:
        ric.get_birth_date(value)
    except ValidationError:
        return False
    return bool(ric.calc_check_digit(value) == value[-1].upper())


def _read_email(match: Match) -> Spans:
    if match["ending"].lower() in _FILE_ENDINGS or match["local"] == "git":
        return ()
    return () if _VERSION.match(match[0], 1) else ((match.start("local"), match.end()),)


def _read_intranet_email(match: Match) -> Spans:
    """Without a domain, `a@b` is as often a package's tag or a login. So it needs a word for mail, or a person."""
    parts = match["local"].replace("_", ".").split(".")
    has_name = any((is_given_name(part) or is_surname(part)) and not is_common_word(part) for part in parts)
    is_tag = match["host"] in ("latest", "next", "main", "master", "beta", "localhost")
    return (
        ((match.start("local"), match.end()),)
        if not is_tag and (match["told"] or (len(parts) == 2 and has_name))
        else ()
    )


# Matches from the `@`: the local part by looking behind, and then a domain of two or more labels.
_EMAIL = Lazy(
    rf"@(?<=(?P<local>(?:\w|{_LETTER})(?:[\w.%+'-]|{_LETTER}){{0,63}})@)"
    rf"(?:(?:[A-Za-z0-9-]|{_LETTER}){{1,63}}+\.){{1,8}}(?P<ending>xn--[a-z0-9-]{{2,59}}|{_LETTER}{{2,24}}+)(?![\w(])"
)

_INTRANET_EMAIL = Lazy(
    r"@(?<=(?:(?P<told>(?i:mail(?: to|to:|:)?|\bto:|\bcc:|\bfrom:) ?<?)|(?<![\w./-]))"
    r"\b(?P<local>[A-Za-z][\w.-]{1,63})@)"
    rf"(?P<host>[A-Za-z][A-Za-z0-9-]{{2,62}}+){_TOLD_END}(?!:)"
)

PERSONAL = (
    Detector(
        "email",
        "Email address",
        (Shape(_EMAIL, ("@",), _read_email), Shape(_INTRANET_EMAIL, ("@",), _read_intranet_email)),
        hits=(
            "To: <«ida.berg+news@mail.example.org»>.",
            "请联系«wei@example.cn»谢谢",
            "'«zoë@bücher.example»'",
            "ask «ida.berg@corpmail»",
            "email=«ib@hq»",
        ),
        near_misses=(
            "logo@2x.png",
            "git@example.org:a/b.git",
            "left-pad@1.3.0",
            "@app.route",
            "a@b.dot(c)",
            "pad@1.3.0.tgz",
            "pad@2.0.0-rc.one",
            "lodash.merge@latest",
            "root@buildbox",
        ),
        judges=_under(Topic.EMAIL, ("mail",), _TOLD_EMAIL, range(64)),
        personal=True,
    ),
    Detector(
        "card",
        "Payment card number",
        _number(
            "[2-68]",
            rf"\d{{13,19}}|\d{{4}}(?P<gap>{_ANY_GAP})\d{{4,6}}(?:(?P=gap)\d{{1,5}}){{1,3}}",
            _is_card,
            rf"\b[2-68]\d{{3}}(?:\d{{9}}|{_SIEVE_GAP}\d{{4,6}}{_SIEVE_GAP}\d)",
        ),
        hits=(
            "«4111111111111111»",
            "«5555 5555 5555 4444» 12 29",
            "«3782-822463-10005»",
            "«4111.1111.1111.1111»,",
            "card_number: «1111 2222 3333 4445»",
            "«4111\u20091111\u20091111\u20091111»",
        ),
        near_misses=("4111111111111112", "0.4111111111111111", "1700000000000004", "blk_-4111111111111111"),
        judges=_under(Topic.CARD, ("card", "ccnum", "cc_num", "卡号"), _TOLD_NUMBER, range(12, 20)),
        personal=True,
    ),
    Detector(
        "iban",
        "IBAN",
        _number(
            r"[A-Za-z]{2}\d\d",
            rf"\w{{4}}(?:[A-Za-z0-9]{{11,30}}|(?:{_ANY_GAP}[A-Za-z0-9]{{4}}){{2,7}}(?:{_ANY_GAP}[A-Za-z0-9]{{1,3}})?)",
            _is_iban,
            rf"\b[A-Za-z]{{2}}\d\d(?:[A-Za-z0-9]{{11,30}}\b|(?:{_SIEVE_GAP}[A-Za-z0-9]{{4}}){{2}})",
        ),
        hits=("«DE89370400440532013000»", "«BE68 5390 0754 7034» BANK", "«BE68\u202f5390\u202f0754\u202f7034»"),
        near_misses=("DE88370400440532013000",),
        judges=_under(Topic.IBAN, ("iban",), _TOLD_IBAN, range(8, 33)),
        personal=True,
    ),
    Detector(
        "us-ssn",
        "US Social Security number",
        _number(
            r"\d",
            rf"\d{{3}}(?:{_SPACE}\d\d{_SPACE}|[{DASHES}]\d\d[{DASHES}])\d{{4}}"
            r"|\d{9}(?<=(?i:ssn|social.security(?:.number)?)\W{1,6}\d{9})",
            _is_ssn,
            r"\b\d{3}[ ?-]\d\d[ ?-]\d{4}|(?i:ssn|social.security(?:.number)?)\W{1,6}\d{9}",
        ),
        hits=("«536-41-8720»", "«536\u201341\u20138720»", 'SSN: "«536418720»"'),
        near_misses=("000-41-8720", "536418720", "1-536-41-8720"),
        judges=_under(Topic.SSN, ("ssn", "security"), _TOLD_NUMBER, range(9, 10)),
        personal=True,
    ),
    Detector(
        "cn-id",
        "Chinese resident ID number",
        _number(
            "[1-8]",
            rf"\d{{6}}{_ANY_GAP}?(?:19|20)\d\d(?:{_ANY_GAP}?\d\d){{2}}{_ANY_GAP}?\d{{3}}[\dXx]",
            _is_resident_id,
            rf"\b[1-8]\d{{5}}(?:{_SIEVE_GAP})?(?:19|20)\d\d(?:(?:{_SIEVE_GAP})?\d\d){{3}}",
        ),
        hits=("身份证«11010519491231002X»。", "«110105 19491231 002X»"),
        near_misses=("110105194912310021", "11010519491331002X"),
        judges=_under(Topic.RESIDENT_ID, ID_STEMS, _TOLD_ID, range(15, 19)),
        personal=True,
    ),
    Detector(
        "national-id",
        "National ID or passport",
        (),
        hits=("passport_no: «X4418207»", '"NationalIDNumber": "«295847123»"', "cpf=«390.533.447-05»"),
        near_misses=("passport: true", "tax_id: 12", "order_id: 295847123"),
        judges=_under(Topic.NATIONAL_ID, ID_STEMS, _TOLD_ID, range(6, 19)),
        personal=True,
    ),
    Detector(
        "phone",
        "Phone number",
        _number(
            r"[\d(+]",
            rf"\(?\+[1-9](?:[{_SPACES}{DASHES}.()]{{0,2}}\d){{6,16}}|1[3-9]\d(?:\d{{8}}|{_GAP}\d{{4}}{_GAP}\d{{4}})"
            rf"|(?:1{_PHONE_GAP})?(?:\([2-9]\d\d\){_SPACE}?|[2-9]\d\d{_PHONE_GAP})\d{{3}}{_PHONE_GAP}\d{{4}}"
            rf"|(?!{_AMONG_BYTES})"
            rf"(?:\(0[1-9]\d{{0,3}}\){_SPACE}?|0[1-9]\d{{0,3}}{_GAP})(?!\d\d[{DASHES}]\d{{4}}\b)"
            rf"\d{{2,8}}(?:{_GAP}\d{{2,6}}){{0,3}}",
            _is_phone,
            r"\(?\+[1-9](?:[ ?.()-]{0,2}\d){6}|\b1[3-9]\d(?:\d{8}\b|[ ?-]\d{4}[ ?-]\d{4})"
            r"|(?:1[ ?.-])?(?:\([2-9]\d\d\)[ ?]?|\b[2-9]\d\d[ ?.-])\d{3}[ ?.-]\d{4}"
            r"|\(0[1-9]\d{0,3}\)|\b0[1-9](?:[ ?-]\d\d|\d[ ?-]\d|\d{2,3}[ ?-])(?:[ ?-]?\d){3}(?:[ ?-]?\d|\b)",
        ),
        hits=(
            "«+44 20 7946 0958» 2024",
            "«(212) 555-0187»",
            "电话«13800138000»。",
            "«020 7946 0958»",
            "Mobile: «07700900123»",
            "«212\u2011555\u20110187»",
        ),
        near_misses=(
            "2024-03-15",
            "03-15-2024",
            "1700000000",
            "+1 000 000 0000",
            "192.168.100.2001",
            "phone: 10",
            "+35236450.6",
            "MA 02110-1301",
            "<Buffer 01 02 03 04 05>",
        ),
        judges=_under(Topic.PHONE, PHONE_STEMS, _TOLD_NUMBER, range(7, 18)),
        personal=True,
    ),
)
