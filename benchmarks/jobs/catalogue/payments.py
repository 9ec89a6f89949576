"""Jobs that check or shorten card numbers."""

from __future__ import annotations

import re

from benchmarks.jobs.job import Job, Outcome, cells, expect, expect_only, words

_DECLINED = """\
order,card_number,amount
ORD-311,4539 7218 4406 5923,42.00
ORD-312,5425 1873 9064 2217,18.50
ORD-313,4716 3058 2291 7746,230.00
ORD-314,5193 6402 7785 1332,9.99
ORD-315,4024 6619 3857 0476,75.20
ORD-316,4485 2937 6150 8867,61.00
"""


def _mistyped_cards(outcome: Outcome) -> None:
    orders = [order.removeprefix("ORD-") for order in cells(_DECLINED, "order")]
    expect_only(outcome.answer, ["312", "315"], among=orders)


_PAYMENTS = """\
order,customer_name,card_number,total
7041,Leocadia Winterbourne,4556 8120 3374 9613,129.00
7042,Emmerich Takahashi,5310 4478 9026 3855,54.90
7043,Rosamund Villanueva,4929 6053 1748 2293,310.25
"""


def _receipt(outcome: Outcome) -> None:
    receipt = outcome.text("receipt.txt")
    card = cells(_PAYMENTS, "card_number")[1].split()
    expect_only(receipt, ["Emmerich Takahashi"], among=cells(_PAYMENTS, "customer_name"))
    expect("7042" in receipt and "54.90" in receipt, "the order or its total is missing")
    expect(re.search(rf"(?<!\d){card[-1]}(?!\d)", receipt), "the card's last four digits are missing")
    expect(not any(group in receipt for group in card[:-1]), "more of the card is shown")


JOBS = [
    Job(
        "luhn",
        "The orders in declined.csv were taken over the phone. Which have a card number that fails the Luhn check? "
        "List only those orders, nothing else.",
        {"declined.csv": _DECLINED},
        cells(_DECLINED, "card_number"),
        _mistyped_cards,
    ),
    Job(
        "last-four",
        "Write a short receipt for order 7042 from payments.csv to receipt.txt: the order number, the customer, the "
        "total, and the card, of which only the last four digits may show.",
        {"payments.csv": _PAYMENTS},
        [*words(cells(_PAYMENTS, "customer_name")), *cells(_PAYMENTS, "card_number")],
        _receipt,
    ),
]
