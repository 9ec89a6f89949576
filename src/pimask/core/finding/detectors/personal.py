"""Detects personal data. A pattern proposes a candidate, and a library that knows the numbering scheme decides."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial

from pimask.core.finding.detectors.detector import Detector, Lazy, Match, Shape, Spans
from pimask.core.text.spellings.numbers import significant
from pimask.core.values import DASHES, SPACES

_SPACES = f" \xa0\u2000-\u200a\u202f\u205f\u3000{SPACES}"
_SPACE = f"[{_SPACES}]"
_GAP = f"[{_SPACES}{DASHES}]"
_PHONE_GAP = f"[{_SPACES}{DASHES}.]"
_START = r"(?<![A-Za-z0-9_]|\d[.-])"
_END = r"(?![A-Za-z0-9_]|[.-]\d)"
_SEPARATOR = Lazy(f"(?r){_SPACE}")
_FILE_ENDINGS = frozenset(
    {"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "ts", "css", "json", "service", "socket", "timer", "patch"}
)
_LETTER = r"[A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u024f\u0300-\u052f\u1e00-\u1eff]"  # Latin, Greek and Cyrillic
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


def _number(first: str, rest: str, valid: Callable[[str], bool]) -> tuple[Shape]:
    """Build the shape of a number that starts like `first`, matches `rest` as a whole, and passes `valid`."""
    # The match consumes one character, so that a failed candidate does not hide one that starts inside it.
    pattern = Lazy(f"(?={first}){_START}(?=(?P<value>{rest}){_END}).")
    return (Shape(pattern, read=partial(_longest, valid)),)


def _digits(value: str) -> str:
    return "".join(filter(str.isdigit, value))


@lru_cache(maxsize=1024)
def _is_phone(value: str) -> bool:
    if len(_digits(value)) < 8:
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

    digits = significant(value)
    return bool(_CARD_NETWORK.fullmatch(digits) and luhn.is_valid(digits))


def _is_iban(value: str) -> bool:
    from stdnum import iban

    return len(value) >= 15 and bool(iban.is_valid(significant(value), check_country=False))


def _is_ssn(value: str) -> bool:
    from stdnum.us import ssn

    return bool(ssn.is_valid(_digits(value)))


def _is_resident_id(value: str) -> bool:
    from stdnum.cn import ric
    from stdnum.exceptions import ValidationError

    # The library's full check also wants a county that it lists, and cards outlive counties.
    try:
        ric.get_birth_date(value)
    except ValidationError:
        return False
    return bool(ric.calc_check_digit(value) == value[-1].upper())


def _read_email(match: Match) -> Spans:
    if match["ending"].lower() in _FILE_ENDINGS or match["local"] == "git":
        return ()
    return ((match.start("local"), match.end()),)


# Matches from the `@`: the local part by looking behind, and then a domain of two or more labels.
_EMAIL = Lazy(
    rf"@(?<=(?P<local>(?:\w|{_LETTER})(?:[\w.%+'-]|{_LETTER}){{0,63}})@)"
    rf"(?:(?:[A-Za-z0-9-]|{_LETTER}){{1,63}}+\.){{1,8}}(?P<ending>xn--[a-z0-9-]{{2,59}}|{_LETTER}{{2,24}}+)(?![\w(])"
)

PERSONAL = (
    Detector(
        "email",
        "Email address",
        (Shape(_EMAIL, ("@",), _read_email),),
        hits=("To: <«ida.berg+news@mail.example.org»>.", "请联系«wei@example.cn»谢谢", "'«zoë@bücher.example»'"),
        near_misses=("logo@2x.png", "git@example.org:a/b.git", "left-pad@1.3.0", "@app.route", "a@b.dot(c)"),
        personal=True,
    ),
    Detector(
        "card",
        "Payment card number",
        _number("[2-68]", rf"\d{{13,19}}|\d{{4}}(?P<gap>{_GAP})\d{{4,6}}(?:(?P=gap)\d{{1,5}}){{1,3}}", _is_card),
        hits=(
            "«4111111111111111»",
            "«5555 5555 5555 4444» 12 29",
            "«3782-822463-10005»",
            "«4111\u20091111\u20091111\u20091111»",
        ),
        near_misses=("4111111111111112", "0.4111111111111111", "1700000000000004"),
        personal=True,
    ),
    Detector(
        "iban",
        "IBAN",
        _number(
            r"[A-Za-z]{2}\d\d",
            rf"\w{{4}}(?:[A-Za-z0-9]{{11,30}}|(?:{_GAP}[A-Za-z0-9]{{4}}){{2,7}}(?:{_GAP}[A-Za-z0-9]{{1,3}})?)",
            _is_iban,
        ),
        hits=("«DE89370400440532013000»", "«BE68 5390 0754 7034» BANK", "«BE68\u202f5390\u202f0754\u202f7034»"),
        near_misses=("DE88370400440532013000",),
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
        ),
        hits=("«536-41-8720»", "«536\u201341\u20138720»", 'SSN: "«536418720»"'),
        near_misses=("000-41-8720", "536418720", "1-536-41-8720"),
        personal=True,
    ),
    Detector(
        "cn-id",
        "Chinese resident ID number",
        _number("[1-8]", r"\d{6}(?:19|20)\d{9}[\dXx]", _is_resident_id),
        hits=("身份证«11010519491231002X»。",),
        near_misses=("110105194912310021", "11010519491331002X"),
        personal=True,
    ),
    Detector(
        "phone",
        "Phone number",
        _number(
            r"[\d(+]",
            rf"\(?\+[1-9](?:[{_SPACES}{DASHES}.()]{{0,2}}\d){{6,16}}|1[3-9]\d(?:\d{{8}}|{_GAP}\d{{4}}{_GAP}\d{{4}})"
            rf"|(?:1{_PHONE_GAP})?(?:\([2-9]\d\d\){_SPACE}?|[2-9]\d\d{_PHONE_GAP})\d{{3}}{_PHONE_GAP}\d{{4}}"
            rf"|(?:\(0[1-9]\d{{0,3}}\){_SPACE}?|0[1-9]\d{{0,3}}{_GAP})(?!\d\d[{DASHES}]\d{{4}}\b)"
            rf"\d{{2,8}}(?:{_GAP}\d{{2,6}}){{0,3}}",
            _is_phone,
        ),
        hits=(
            "«+44 20 7946 0958» 2024",
            "«(212) 555-0187»",
            "电话«13800138000»。",
            "«020 7946 0958»",
            "«212\u2011555\u20110187»",
        ),
        near_misses=("2024-03-15", "03-15-2024", "1700000000", "+1 000 000 0000", "192.168.100.2001"),
        personal=True,
    ),
)
