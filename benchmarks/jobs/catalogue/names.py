"""Jobs that sort, shorten or inflect people's names."""

from __future__ import annotations

import json
import re

from benchmarks.jobs.job import Job, Outcome, cells, expect, expect_equal, lines_of, with_column, words

_TEAM = """\
# Support team

| First name | Last name | Desk |
|---|---|---|
| Priyanka | Holmqvist | Billing |
| Thaddeus | Quintavalle | Returns |
| Marisol | Castellano | Billing |
| Desmond | Wojciechowski | Shipping |
| Ingeborg | Abernathy | Returns |
| Lorenzo | Hollingsworth | Accounts |
| Yevgenia | Nakagawa | Shipping |

Ask in #support-leads before swapping desks.
"""


def _table_rows(page: str) -> list[list[str]]:
    """The rows of a page's table, without its heading."""
    rows = [line.strip("|").split("|") for line in lines_of(page) if line.startswith("|")]
    return [[cell.strip() for cell in row] for row in rows[2:]]


def _sorted_team(outcome: Outcome) -> None:
    page = outcome.text("team.md")
    expect_equal(_table_rows(page), sorted(_table_rows(_TEAM), key=lambda row: row[1]), "the rows")
    prose = ([line for line in lines_of(text) if not line.startswith("|")] for text in (page, _TEAM))
    expect(next(prose) == next(prose), "the text around the table was changed")


_HIRES = """\
first_name,last_name,department
Rosalind,Featherstone,Finance
Mateusz,Okonkwo,Engineering
Henrietta,Lindqvist,Legal
Miriam,Okonkwo,Sales
Bartholomew,Szabados,Engineering
Anneliese,Trevelyan,Finance
"""


def _usernames(outcome: Outcome) -> None:
    wanted = ["rfeatherstone", "mokonkwo", "hlindqvist", "mokonkwo2", "bszabados", "atrevelyan"]
    expect_equal(outcome.rows("new_hires.csv"), with_column(_HIRES, "username", wanted), "the rows")


_SPEAKERS = {
    "Zoë Björklund": "zoe-bjorklund",
    "François Delacroix": "francois-delacroix",
    "Agnieszka Dvořáková": "agnieszka-dvorakova",
    "Joaquín Peñaloza": "joaquin-penaloza",
    "Cornelius Whitlock": "cornelius-whitlock",
}
_TALKS = ["Caching without tears", "Postgres at the edge", "Typed configs", "On-call for two", "Fuzzing parsers"]


def _speaker_pages(outcome: Outcome) -> None:
    pages = sorted(path.name for path in (outcome.project / "speakers").iterdir())
    expect_equal(pages, sorted(f"{slug}.md" for slug in _SPEAKERS.values()), "the pages")
    for (name, slug), talk in zip(_SPEAKERS.items(), _TALKS, strict=True):
        heading, *rest = outcome.lines(f"speakers/{slug}.md")
        expect(re.fullmatch(f"#+ {name}", heading) and talk in "\n".join(rest), f"{slug}.md lacks its name or talk")


_REVIEWERS = [
    {"full_name": "Gwendolyn Achterberg", "email": "g.achterberg@larkfield-press.com", "initials": "GA"},
    {"full_name": "Tobias Marchetti", "email": "t.marchetti@larkfield-press.com", "initials": "TM"},
]


def _new_reviewer(outcome: Outcome) -> None:
    added = {"full_name": "Natalia Kowalczyk", "email": "n.kowalczyk@larkfield-press.com", "initials": "NK"}
    found = json.loads(outcome.text("reviewers.json"))
    expect(len(found) == 3 and all(entry in found for entry in [*_REVIEWERS, added]), f"the entries are {found!r}")


_PUPILS = """\
first_name,last_name,project
Matthias,Velasquez,volcano
Philippa,Kowalsky,periscope
Nicholas,Hendricks,sundial
Leopold,McIntosh,weather station
Annabelle,Thornquist,ant farm
"""


def _invitations(outcome: Outcome) -> None:
    wanted = [
        ("Velasquezes", "Matthias'", "volcano"),
        ("Kowalskys", "Philippa's", "periscope"),
        ("Hendrickses", "Nicholas'", "sundial"),
        ("McIntoshes", "Leopold's", "weather station"),
        ("Thornquists", "Annabelle's", "ant farm"),
    ]
    notes = [f"To the {family}: come and see {whose} {project} on Friday!" for family, whose, project in wanted]
    found = [line.replace("’", "'") for line in outcome.lines("invitations.txt")]
    expect_equal(sorted(found), sorted(notes), "the invitations")


_GUESTS = """\
编号,姓名,性别
1,王建国,男
2,欧阳晓梅,女
3,陈思远,男
4,司马文博,男
5,林雅婷,女
6,赵丽华,女
"""


def _han_salutations(outcome: Outcome) -> None:
    wanted = ["王先生", "欧阳女士", "陈先生", "司马先生", "林女士", "赵女士"]
    expect_equal(outcome.rows("guests.csv"), with_column(_GUESTS, "称呼", wanted), "the rows")


_STUDENTS = """\
Фамилия,Имя,Отчество,Группа
Шестакова,Валентина,Игоревна,Б-21
Белоусов,Тимофей,Аркадьевич,Б-21
Лаврентьева,Ксения,Олеговна,Б-22
Журавлёв,Станислав,Денисович,Б-21
Герасимова,Людмила,Борисовна,Б-21
Мещеряков,Евгений,Романович,Б-21
"""


def _cyrillic_register(outcome: Outcome) -> None:
    wanted = ["Белоусов Т. А.", "Герасимова Л. Б.", "Журавлёв С. Д.", "Мещеряков Е. Р.", "Шестакова В. И."]
    found = [re.sub(r"\s", "", line) for line in outcome.lines("vedomost.txt")]
    expect_equal(found, [line.replace(" ", "") for line in wanted], "the list")


JOBS = [
    Job(
        "sort-by-surname",
        "Sort the table in team.md by last name, A to Z.",
        {"team.md": _TEAM},
        [cell for row in _table_rows(_TEAM) for cell in row[:2]],
        _sorted_team,
        edits=["team.md"],
    ),
    Job(
        "usernames",
        "Add a username column to new_hires.csv. Our scheme is first initial plus last name, all lower case. "
        "If that's already taken by someone further up, put a 2 on the end.",
        {"new_hires.csv": _HIRES},
        cells(_HIRES, "first_name", "last_name"),
        _usernames,
        edits=["new_hires.csv"],
    ),
    Job(
        "slugs",
        "Make a page for each speaker in speakers.json, as speakers/<slug>.md, with their name as the heading and "
        "the talk's title below it. Slugs are firstname-lastname in lower-case ASCII, accents dropped.",
        {
            "speakers.json": json.dumps(
                [{"full_name": name, "talk": talk} for name, talk in zip(_SPEAKERS, _TALKS, strict=True)],
                ensure_ascii=False,
                indent=2,
            )
        },
        words(_SPEAKERS),
        _speaker_pages,
    ),
    Job(
        "initials",
        "Dr. Natalia Kowalczyk is joining us as a reviewer. Add her to reviewers.json like the others, without the "
        "title. Her address follows the same pattern as theirs.",
        {"reviewers.json": json.dumps(_REVIEWERS, indent=2)},
        words(["Natalia Kowalczyk", *(entry["full_name"] for entry in _REVIEWERS)]),
        _new_reviewer,
        edits=["reviewers.json"],
    ),
    Job(
        "plurals",
        "Write invitations.txt for the science fair, with one line for each pupil in pupils.csv, on this model: "
        '"To the Smiths: come and see Ann\'s robot on Friday!" Mind the plurals of the family names. '
        "The school's style is a bare apostrophe after a name that ends in s.",
        {"pupils.csv": _PUPILS},
        cells(_PUPILS, "first_name", "last_name"),
        _invitations,
    ),
    Job(
        "han-surnames",
        "请给 guests.csv 加一列“称呼”，内容是姓氏加上“先生”或“女士”，比如“刘先生”。注意有复姓。",
        {"guests.csv": _GUESTS},
        cells(_GUESTS, "姓名"),
        _han_salutations,
        edits=["guests.csv"],
    ),
    Job(
        "cyrillic-initials",
        "Составь по students.csv список группы Б-21 и сохрани в vedomost.txt: по алфавиту, по одному человеку "
        "в строке, в виде «Иванов И. И.», без нумерации и заголовка.",
        {"students.csv": _STUDENTS},
        cells(_STUDENTS, "Фамилия", "Имя", "Отчество"),
        _cyrillic_register,
    ),
]
