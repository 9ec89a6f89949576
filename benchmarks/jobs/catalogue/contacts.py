"""Jobs that compare, mend or reformat e-mail addresses and phone numbers."""

from __future__ import annotations

import json

from benchmarks.jobs.job import Job, Outcome, cells, expect_equal, expect_only, rows_of, with_column, words

_SUBSCRIBERS = """\
id,email,signed_up
1,odalys.brightwater@fastmail.com,2025-01-14
2,t.vanterpool@harbourline.co.uk,2025-02-02
3,Odalys.Brightwater@Fastmail.com,2025-02-19
4,kwabena.ferreira@posteo.de,2025-03-08
5,t.vanderpool@harbourline.co.uk,2025-04-21
6,isolde.marchbanks@proton.me,2025-05-30
7,KWABENA.FERREIRA@POSTEO.DE,2025-06-11
8,isolde.marchbanks@proton.me,2025-07-07
"""


def _no_duplicates(outcome: Outcome) -> None:
    wanted = [row for row in rows_of(_SUBSCRIBERS) if row["id"] in {"1", "2", "4", "5", "6"}]
    expect_equal(outcome.rows("subscribers.csv"), wanted, "the rows")


_SIGNUPS = """\
id,email,plan
101,perpetua.lindgren84@gmail.com,free
102,casimir.obuya7@gmial.com,pro
103,rhiannon.valcourt@hotmail.com,free
104,anselm.drozdov61@hotmial.com,free
105,xiomara.tennant@outlook.com,pro
106,fitzgerald.amoah3@yahoo.con,free
107,linnea.quaresma@gmx.net,pro
"""


def _mended_domains(outcome: Outcome) -> None:
    mended = _SIGNUPS.replace("gmial", "gmail").replace("hotmial", "hotmail").replace("yahoo.con", "yahoo.com")
    expect_equal(outcome.rows("signups.csv"), rows_of(mended), "the rows")


_CONTACTS = """\
id,country,phone
1,US,(415) 555-0141
2,GB,020 7946 0327
3,DE,030 23125 418
4,US,1-212-555-0109
5,GB,07700 900651
6,FR,01 99 00 47 23
7,DE,+49 69 90009 352
"""


def _international_numbers(outcome: Outcome) -> None:
    wanted = ["+14155550141", "+442079460327", "+493023125418", "+12125550109", "+447700900651", "+33199004723"]
    expect_equal(outcome.rows("contacts.csv"), with_column(_CONTACTS, "phone", [*wanted, "+496990009352"]), "the rows")


_LEADS = {
    "Seraphina Oduya": "+44 20 7946 0815",
    "Maximilian Brandvold": "+49 30 23125 774",
    "Theodora Kilbride": "+353 20 915 0142",
    "Alistair Ravensworth": "0044 161 496 0733",
    "Giuliana Wexford": "+1 440 555 0168",
    "Benedikt Sandoval": "+44 7700 900284",
}


def _british_leads(outcome: Outcome) -> None:
    expect_only(outcome.answer, ["Seraphina Oduya", "Alistair Ravensworth", "Benedikt Sandoval"], among=_LEADS)


JOBS = [
    Job(
        "duplicate-emails",
        "Some people get our newsletter twice. Take the duplicates out of subscribers.csv, keeping the earliest "
        "sign-up. Upper and lower case in an address make no difference.",
        {"subscribers.csv": _SUBSCRIBERS},
        [address.lower() for address in cells(_SUBSCRIBERS, "email")],
        _no_duplicates,
        edits=["subscribers.csv"],
    ),
    Job(
        "mistyped-emails",
        "A few of the welcome mails bounced. Can you fix the obvious typos in the mail providers' domains in "
        "signups.csv?",
        {"signups.csv": _SIGNUPS},
        [address.partition("@")[0] for address in cells(_SIGNUPS, "email")],
        _mended_domains,
        edits=["signups.csv"],
    ),
    Job(
        "phone-format",
        "Our SMS gateway only takes E.164. Convert the phone column of contacts.csv, in place.",
        {"contacts.csv": _CONTACTS},
        [number.removeprefix("+49").removeprefix("1-").lstrip("0") for number in cells(_CONTACTS, "phone")],
        _international_numbers,
        edits=["contacts.csv"],
    ),
    Job(
        "phone-country",
        "Which of the leads in leads.json have a UK phone number? Reply with only their full names, so I can paste "
        "them into a ticket.",
        {"leads.json": json.dumps([{"full_name": name, "phone": phone} for name, phone in _LEADS.items()], indent=2)},
        [*words(_LEADS), *(number.lstrip("0") for number in _LEADS.values())],
        _british_leads,
    ),
]
