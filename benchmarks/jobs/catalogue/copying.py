"""Jobs in which values are only carried along, so that their spelling plays no part."""

from __future__ import annotations

import subprocess
import sys

import yaml

from benchmarks.jobs.job import Job, Outcome, Wrong, cells, expect_equal, expect_only, lines_of, rows_of, words

_CONFIG = """\
database:
  host: db.internal
  user: shop
  password: "Tg7#wQ2$mZx9!Lk4"
  pool_size: 5
mail:
  host: smtp.internal
  port: 25
  password: Yh3Vb8NcR5dKs2Pq
"""


def _replica(outcome: Outcome) -> None:
    wanted = yaml.safe_load(_CONFIG)
    wanted["replica"] = wanted["database"] | {"host": "db-ro.internal"}
    wanted["mail"]["port"] = 587
    try:
        found = yaml.safe_load(outcome.text("config.yml"))
    except yaml.YAMLError:
        raise Wrong("config.yml is not valid YAML") from None
    expect_equal(found, wanted, "the config")


_ORDERS = """\
order,customer_name,email,total
1,Valentina Oyelowo,v.oyelowo@fastmail.com,120.00
2,Humphrey Lindstrand,hlindstrand@posteo.de,310.00
3,Clementine Baptiste,clem.baptiste@proton.me,95.50
4,Valentina Oyelowo,v.oyelowo@fastmail.com,140.00
5,Ferdinand Achebe,f.achebe@gmx.net,280.00
6,Clementine Baptiste,clem.baptiste@proton.me,60.00
7,Valentina Oyelowo,v.oyelowo@fastmail.com,85.25
"""


def _top_customer(outcome: Outcome) -> None:
    expect_only(outcome.answer, ["Valentina Oyelowo"], among=cells(_ORDERS, "customer_name"))
    expect_only(outcome.answer, ["v.oyelowo@fastmail.com"], among=cells(_ORDERS, "email"))


_ADDRESSES = """\
full_name,street_address,city
Marguerite Ellingboe,14 Cooperage Lane,York
Thelonius Garrido,"Flat 3, 27 Saltmarsh Road",Hull
Henrike Wainwright,8 Tanner Street,Leeds
"""
_LABELS = """\
with open("customers.csv", encoding="utf-8") as file:
    next(file)
    for line in file:
        name, street, city = line.strip().split(",")
        print(name, street, city, "", sep="\\n")
"""


def _labels_print(outcome: Outcome) -> None:
    command = [sys.executable, "labels.py"]
    run = subprocess.run(command, cwd=outcome.project, capture_output=True, encoding="utf-8", timeout=60, check=True)
    expect_equal(lines_of(run.stdout), [cell for row in rows_of(_ADDRESSES) for cell in row.values()], "the labels")


JOBS = [
    Job(
        "edit-config",
        "In config.yml, add a top-level replica section with the same settings as database but with the host "
        "db-ro.internal. Also move mail to port 587.",
        {"config.yml": _CONFIG},
        [section["password"] for section in yaml.safe_load(_CONFIG).values()],
        _replica,
        edits=["config.yml"],
    ),
    Job(
        "top-customer",
        "Who has spent the most with us overall, going by orders.csv? I only need that one person's full name and "
        "e-mail address.",
        {"orders.csv": _ORDERS},
        [*words(cells(_ORDERS, "customer_name")), *cells(_ORDERS, "email")],
        _top_customer,
    ),
    Job(
        "fix-a-crash",
        "python3 labels.py crashes halfway through. Please fix the script. The data is fine.",
        {"labels.py": _LABELS, "customers.csv": _ADDRESSES},
        [*words(cells(_ADDRESSES, "full_name")), "Cooperage", "Saltmarsh", "Tanner Street"],
        _labels_print,
        edits=["labels.py"],
    ),
]
