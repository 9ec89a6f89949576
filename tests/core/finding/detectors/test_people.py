"""Invented customers in several layouts: the people are found exactly, and everything else stays."""

import csv
import io
import json
import sqlite3
from random import Random

import pytest

from benchmarks.workloads import server_log
from pimask.core.finding.detectors import DETECTORS, GROUPS, DetectorSet
from pimask.core.finding.detectors.headings import Topic, topic_of

GIVEN = ["Laura", "Tobias", "Inès", "Kenji", "Zorvane", "Priya", "Mateo", "Ulbrecht", "Ana", "Dmitri"]
FAMILY = ["Jensen", "Okafor", "Prévost", "Quillfeld", "Tanaka", "Moreno", "Vantrobe", "Kowalski", "Rossi", "Murphy"]
HEADINGS = {
    "snake": ["id", "first_name", "last_name", "address2", "birth_date", "country", "hired"],
    "pascal": ["Id", "GivenName", "Surname", "ShipAddress", "BirthDate", "Country", "HireDate"],
    "german": ["Nr", "Vorname", "Nachname", "Straße", "Geburtsdatum", "Land", "Eintritt"],
    "russian": ["Номер", "Имя", "Фамилия", "Адрес", "Дата рождения", "Страна", "Принят"],
    "chinese": ["编号", "名字", "姓氏", "地址", "出生日期", "国家", "入职"],
}


def customers(case):
    random = Random(3)
    return [
        [
            100 + number,
            case(given),
            case(family),
            f"{random.randint(1, 400)} Alder {random.choice(['Way', 'Road', 'Loop'])}",
            f"{random.randint(1950, 1990)}-04-{10 + number}",
            random.choice(["France", "India", "Georgia", "Israel"]),
            f"20{10 + number}-06-02",
        ]
        for number, (given, family) in enumerate(zip(GIVEN, FAMILY, strict=True))
    ]


def as_csv(headings, rows):
    text = io.StringIO()
    csv.writer(text).writerows([headings, *rows])
    return text.getvalue()


def as_json(headings, rows):
    return json.dumps([dict(zip(headings, row, strict=True)) for row in rows], ensure_ascii=False)


def as_dump(headings, rows):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE shop (" + ", ".join(f'"{heading}" TEXT' for heading in headings) + ")")
    database.executemany("INSERT INTO shop VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    lines = list(database.iterdump())
    database.close()
    return "\n".join(lines)


def without_headings(_, rows):
    return "".join("|".join(map(str, row)) + "\n" for row in rows)


def found(text, names=GROUPS["personal"], fast=True):
    return {(text[start:end], name) for start, end, name in DetectorSet(names, fast=fast).find(text)}


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize("style", HEADINGS)
@pytest.mark.parametrize("layout", [as_csv, as_json, as_dump, without_headings])
def test_the_people_of_a_table_are_found_and_nothing_else(layout, style, case):
    rows = customers(case)
    kinds = ("name", "name", "address", "birth-date")
    expected = {find for row in rows for find in zip(row[1:5], kinds, strict=True)}
    assert found(layout(HEADINGS[style], rows)) == expected


def test_under_a_vague_heading_the_column_votes():
    people = ["Laura Jensen", "Mateo Rossi", "Zorvane Quillfeld", "Ulbrecht Vantrobe"]
    things = ["Garden Hose", "Victoria Sponge", "Desk Lamp", "Paper Towel", "Water Filter"]
    assert found(as_csv(["name", "total"], [[name, 5] for name in people])) == {(name, "name") for name in people}
    assert ("Desk Lamp", "name") not in found(as_csv(["name", "total"], [[name, 5] for name in things]))


@pytest.mark.parametrize(
    ("label", "topic"),
    [
        ("c.FIRST NAME", Topic.NAME),
        ("Prénom", Topic.NAME),
        ("fecha_de_nacimiento", Topic.BIRTH),
        ("Endereço", Topic.ADDRESS),
        ("生年月日", Topic.BIRTH),
        ("ShipAddress", Topic.STREET),
        ("ip_address", None),
        ("address_id", None),
        ("file_name", None),
    ],
)
def test_what_a_heading_announces(label, topic):
    assert topic_of(label) is topic


def test_a_log_keeps_its_ids_times_and_versions():
    assert found("\n".join(server_log(500_000).splitlines()[:4000:40])) == set()


def test_the_sieves_lose_nothing():
    names = [name for name, detector in DETECTORS.items() if detector.personal]
    pieces = [hit.replace("«", "").replace("»", "") for name in names for hit in DETECTORS[name].hits]
    random = Random(5)
    for _ in range(20):
        text = "".join(piece + random.choice(" \n,-(é") for piece in random.sample(pieces, 30))
        assert found(text, names) == found(text, names, fast=False)


@pytest.mark.parametrize(
    "text",
    [
        "INSERT [dbo].[Staff] ([LastName], [BirthDate]) VALUES (N'«Vrabec»', CAST(N'«1969-01-29»T00:00:00' AS Date))",
        "INSERT INTO staff (last_name, plan) VALUES ('«O'Hara»','gold'),('«May»',NULL);",
        "-[ RECORD 1 ]-+---\ncontact_name | «Laura Jensen»\ncontact_role | Sales Agent\nship_name    | «Mateo Rossi»\n",
    ],
)
def test_other_clients_and_dumps(text):
    expected = {piece.partition("»")[0] for piece in text.split("«")[1:]}
    assert {value for value, _ in found(text.replace("«", "").replace("»", ""))} == expected
