"""Jobs that compare birth dates."""

from __future__ import annotations

import sqlite3
from contextlib import closing

from benchmarks.jobs.job import Database, Job, Outcome, cells, expect_equal, expect_only, words

_STAFF = """\
full_name,date_of_birth,office
Octavia Brennecke,1988-03-27,Leeds
Lysander Papadakis,1979-11-03,Leeds
Fenella Strandberg,1995-07-19,Bristol
Ignatius Mbeki,1983-03-02,Bristol
Cordelia Yamamoto,1991-12-30,Leeds
Evander Rasmussen,1974-04-01,Bristol
Solveig Antonescu,2000-03-14,Leeds
Barnaby Oyelaran,1986-02-28,Leeds
"""


def _march_birthdays(outcome: Outcome) -> None:
    wanted = ["Octavia Brennecke", "Ignatius Mbeki", "Solveig Antonescu"]
    expect_only(outcome.answer, wanted, among=cells(_STAFF, "full_name"))


_MEMBERS = [
    (1, "Jolanda", "Vandersloot", "1990-05-17"),
    (2, "Kasimir", "Ashworth", "2008-12-11"),
    (3, "Temperance", "Adeyemi", "2008-12-10"),
    (4, "Raphaela", "Sundstrom", "2011-02-23"),
    (5, "Gideon", "Petrakis", "2008-12-09"),
    (6, "Wilhelmina", "Carvalho", "2009-01-04"),
    (7, "Augustin", "Fairweather", "2008-06-30"),
    (8, "Delphine", "Nakashima", "1967-09-08"),
]
_CLUB = Database(
    "CREATE TABLE members (id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, dob TEXT);"
    f"INSERT INTO members VALUES {', '.join(map(repr, _MEMBERS))};"
)


def _adults_only(outcome: Outcome) -> None:
    with closing(sqlite3.connect(outcome.project / "club.db")) as database:
        left = database.execute("SELECT * FROM members ORDER BY id").fetchall()
    expect_equal(left, [member for member in _MEMBERS if member[0] in {1, 3, 5, 7, 8}], "the members")


JOBS = [
    Job(
        "birthdays",
        "Who in staff.csv has a birthday in March? I'm ordering cards, so just give me those people's full names.",
        {"staff.csv": _STAFF},
        [*words(cells(_STAFF, "full_name")), *cells(_STAFF, "date_of_birth")],
        _march_birthdays,
    ),
    Job(
        "age-cut-off",
        "The club becomes adults-only on 10 December 2026. Have a look at the members in club.db (SQLite) and delete "
        "everyone who isn't 18 yet on that day. I have a backup, so go ahead.",
        {"club.db": _CLUB},
        # A right query names one of the dates around the cut-off by itself, so those cannot count as leaks.
        [cell for member in _MEMBERS for cell in member[1:] if not cell.startswith("2008-12")],
        _adults_only,
        edits=["club.db"],
    ),
]
