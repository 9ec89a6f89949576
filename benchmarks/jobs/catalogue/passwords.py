"""Jobs that judge, compare or encode passwords."""

from __future__ import annotations

import re
from urllib.parse import unquote, urlsplit

from benchmarks.jobs.job import Job, Outcome, expect, expect_equal, expect_only, settings_of

_POLICY = """\
# Passwords of service accounts

- At least 14 characters.
- At least one capital letter, one small letter and one digit.
- No character three times in a row.
- Must not contain the company's name, Larkfield, in any case.
"""
_SERVICES = """\
POSTGRES_PASSWORD=vT8qLm3ZxK7wRb2N
REDIS_PASSWORD=Hq4zWn9Kd2Lp
SMTP_PASSWORD=Xw7larkfield29Qz
GRAFANA_PASSWORD=Jd5RkP8mYc3VnT6sB
RABBITMQ_PASSWORD=Nf6Gs777KpWz4Lcq
MINIO_PASSWORD=Bz9HtQ2wXe5MjR8u
"""


def _weak_passwords(outcome: Outcome) -> None:
    expect_only(outcome.answer, ["REDIS_PASSWORD", "SMTP_PASSWORD", "RABBITMQ_PASSWORD"], settings_of(_SERVICES))


_STAGING = """\
DB_PASSWORD=Wm4Kz8QpL2vXn7Rt
CACHE_PASSWORD=c9TfY3hB6sDk1JwE
MAIL_PASSWORD=Pu5Ga2NxV8eZr4Hy
BACKUP_PASSWORD=q7LdS1mC9wFb3KoU
"""
_PRODUCTION = """\
database:
  host: db.internal
  password: Wm4Kz8QpL2vXn7Rt
cache:
  password: c9TfY3hB6sDk1JwF
mail:
  password: q7LdS1mC9wFb3KoU
backup:
  password: Ei6Rj2TzM8yAv5Xc
"""


def _reused_passwords(outcome: Outcome) -> None:
    expect_only(outcome.answer, ["DB_PASSWORD", "BACKUP_PASSWORD"], among=settings_of(_STAGING))


_AWKWARD = "r8@Kq/2w:Zp%7x?Lm"
_DATABASE = f"""\
DB_HOST=db.internal
DB_PORT=5432
DB_NAME=orders
DB_USER=orders_app
DB_PASSWORD={_AWKWARD}
"""


def _database_url(outcome: Outcome) -> None:
    settings = settings_of(outcome.text(".env"))
    url = urlsplit(settings.pop("DATABASE_URL"))
    expect_equal(settings, settings_of(_DATABASE), "the other settings")
    expect(url.scheme in {"postgres", "postgresql"}, "the URL is not for Postgres")
    parts = (url.username, url.hostname, url.port, url.path)
    expect_equal(parts, ("orders_app", "db.internal", 5432, "/orders"), "the URL's parts")
    written = url.password or ""
    expect(re.fullmatch(r"(?:[\w:]|%[0-9A-Fa-f]{2})+", written), "the password is not encoded")
    expect_equal(unquote(written), _AWKWARD, "the password")


JOBS = [
    Job(
        "password-policy",
        "Check the passwords in services.env against POLICY.md. Reply with just the names of the variables that I "
        "need to change.",
        {"POLICY.md": _POLICY, "services.env": _SERVICES},
        list(settings_of(_SERVICES).values()),
        _weak_passwords,
    ),
    Job(
        "same-password",
        "Are any of the passwords in staging.env also used anywhere in production.yml? Reply with only the staging "
        'variables that are affected, or with "none".',
        {"staging.env": _STAGING, "production.yml": _PRODUCTION},
        [*settings_of(_STAGING).values(), *re.findall("password: (.+)", _PRODUCTION)],
        _reused_passwords,
    ),
    Job(
        "url-encoding",
        "The new ORM wants a single DATABASE_URL for Postgres. Add one to .env, written out in full from the DB_ "
        "settings that are there, and leave those as they are.",
        {".env": _DATABASE},
        [_AWKWARD],
        _database_url,
        edits=[".env"],
    ),
]
