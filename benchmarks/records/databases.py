# ruff: noqa: E501
"""Invents the tables of shops, rentals, staff lists and clinics, and says of each column what it holds.

There are two halves, with different schemas, locales and seeds: one to adjust the detectors on, and one for the figures.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from random import Random
from typing import Any

Cell = str | int | None

# A column is its heading and its content. A question mark makes half of its cells NULL.
_FIRST_HALF = """
Customer CustomerId:id FirstName:given LastName:family Company:company? Address:street City:city Country:country PostalCode:postcode SupportRepId:count
Employees EmployeeID:id LastName:family FirstName:given Title:job BirthDate:birthtime HireDate:date Address:lines City:city Notes:sentence
suppliers supplier_id:id company_name:company contact_name:person contact_title:job address:street city:city region:city? country:country
customer customer_id:id store_id:count first_name:GIVEN last_name:FAMILY address_id:id create_date:date
address address_id:id address:street address2:unit? district:city city_id:count postal_code:postcode last_update:date
employees emp_no:id birth_date:birth first_name:given last_name:family gender:sex hire_date:date
authors au_id:id au_lname:family au_fname:given address:street city:city contract:count
patients Id:id BIRTHDATE:birth FIRST:given MIDDLE:given? LAST:family MAIDEN:family? GENDER:sex BIRTHPLACE:city ADDRESS:street INCOME:amount
orders order_id:id order_date:date ship_name:person ship_address:postal ship_city:city freight:amount product_name:product
report invoice:id customer:person sales_rep:person total:amount billing_country:country
passengers PassengerId:id Pclass:count Name:reversed Sex:sex Fare:amount
payroll id:id employee:person manager:person? department:department dob:usbirth salary:amount
film film_id:id title:FILM description:sentence release_year:count rental_rate:amount
Track TrackId:id Name:track AlbumId:count Milliseconds:id UnitPrice:amount
products ProductID:id ProductName:product CategoryName:category CompanyName:company UnitPrice:amount
city city_id:id name:city country:country founded:date
stores id:id name:company phone_extension:count opened:date department_name:department
"""
_SECOND_HALF = """
customers customerNumber:id customerName:company contactLastName:family contactFirstName:given addressLine1:street addressLine2:unit? city:city postalCode:postcode creditLimit:amount
Person BusinessEntityID:id FirstName:given MiddleName:given? LastName:family BirthDate:birth JobTitle:job ModifiedDate:date
Invoice InvoiceId:id InvoiceDate:date BillingAddress:street BillingCity:city BillingCountry:country Total:amount
actor actor_id:id first_name:GIVEN last_name:FAMILY last_update:date
customer_list id:id name:PERSON address:street zip_code:postcode city:city country:country
STAFF STAFF_NO:id SURNAME:FAMILY FORENAMES:GIVEN DATE_OF_BIRTH:birthtime HOME_ADDR:lines DEPT:department STARTED:date
visits visit_id:id patient_name:reversed patient_dob:usbirth attending_physician:person ward:department admitted:date note:sentence
c c_id:id c_first:given c_last:family c_street_1:street c_street_2:unit? c_city:city c_balance:amount
shipments id:id recipient:person delivery_address:postal carrier:company item:product shipped:date
kunden kunden_nr:id vorname:given nachname:family strasse:street plz:postcode ort:city geburtsdatum:dotbirth
sales rep_name:person buyer:person genre:category total:amount sold:date
members member_id:id full_name:person born:birth residence:street emergency_contact:person? joined:date
Album AlbumId:id Title:track ArtistId:count
category category_id:id name:category last_update:date
departments dept_no:id dept_name:department location:city budget:amount
inventory sku:id name:product brand:company film:FILM price:amount
country code:id name:country capital:city population:id
"""
HALVES = {
    "first": (_FIRST_HALF, "en_US de_DE fr_FR pt_BR ru_RU zh_CN pl_PL en_IE sv_SE", 1),
    "second": (_SECOND_HALF, "en_GB es_ES it_IT nl_NL uk_UA ja_JP cs_CZ en_IN fi_FI ko_KR", 2),
}
_KINDS = {
    "name": ("given", "family", "person", "reversed"),
    "address": ("street", "lines", "postal", "unit"),
    "birth date": ("birth", "birthtime", "usbirth", "dotbirth"),
}
_WORDS = {
    "category": "Beverages,Condiments,Seafood,Action,Animation,Documentary,Rock,Jazz,Latin,Bossa Nova,Heavy Metal,Drama",
    "department": "Marketing,Finance,Human Resources,Production,Cardiology,Oncology,Customer Service,Sales,Shipping",
    "job": "Sales Representative,Owner,Marketing Manager,Order Administrator,IT Staff,Design Engineer,Sales Agent",
    "opening": "Amber,Golden,Ruby,Little,Velvet,Iron,Wild,Silent,Crystal,Northern,Scarlet,Misty,Royal,Summer,Alpine",
    "product": "Chair,Lager,Chutney,Helmet,Gnocchi,Marmalade,Lamp,Saddle,Syrup,Camembert,Jersey,Kettle,Biscuits",
    "track": "Rain,Highway,Lullaby,Serenade,Dancer,River,Blues,Moon,Rhapsody,Outlaw,Vertigo,Samba,Heart,Dragon",
    "particle": "van der ,de ,von ,O',D',Mc,de la ,al-",
}
_UNLISTED = 0.4  # The share of names that are made up here, since the detectors' lists come from Faker too.


@dataclass(frozen=True)
class Table:
    name: str
    headings: list[str]
    kinds: list[str]  # "name", "address", "birth date" or "other"
    rows: list[list[Cell]]


class _Inventor:
    def __init__(self, locales: list[str], seed: int) -> None:
        from faker import Faker

        Faker.seed(seed)
        self.random = Random(seed)
        self.fakers = [Faker(locale) for locale in locales]

    def _word(self, kind: str) -> str:
        return self.random.choice(_WORDS[kind].split(","))

    def _name(self, draw: Any) -> str:
        name, other = draw(), draw()
        if self.random.random() < _UNLISTED and min(len(name), len(other)) > 4 and (name + other).isalpha():
            return name[:3] + other[2:]
        return str(name)

    def _family(self, fake: Any) -> str:
        name, chance = self._name(fake.last_name), self.random.random()
        if chance < 0.1 and name.isascii():
            return self._word("particle") + name
        return f"{name}-{fake.last_name()}" if chance > 0.95 and name.isascii() else name

    def _day(self, first_year: int, years: int) -> date:
        return date(first_year, 1, 1) + timedelta(self.random.randrange(365 * years))

    def cell(self, content: str, fake: Any, number: int) -> Cell:
        if content.endswith("?"):
            return self.cell(content[:-1], fake, number) if self.random.random() < 0.5 else None
        if content.isupper():
            return str(self.cell(content.lower(), fake, number)).upper()
        english = self.fakers[0]
        is_han = fake.locales[0][:2] in ("zh", "ja", "ko")
        makers = {
            "id": lambda: 100 + number,
            "count": lambda: self.random.randint(1, 9),
            "amount": lambda: f"{self.random.uniform(1, 900):.2f}",
            "sex": lambda: self.random.choice("MF"),
            "given": lambda: self._name(fake.first_name),
            "family": lambda: self._family(fake),
            "person": lambda: fake.name() if is_han else f"{self._name(fake.first_name)} {self._family(fake)}",
            "reversed": lambda: f"{self._family(fake)}, {self._name(fake.first_name)}",
            "street": lambda: fake.street_address().replace("\n", ", "),
            "lines": lambda: fake.street_address() + self.random.choice(["", "", "\nApt. 2A"]),
            "postal": lambda: fake.address().replace("\n", ", "),
            "unit": lambda: f"{self.random.choice(['Suite', 'Flat', 'Level', 'Apt.'])} {self.random.randint(1, 900)}",
            "birth": lambda: self._day(1945, 60).isoformat(),
            "birthtime": lambda: f"{self._day(1945, 60)} 00:00:00",
            "usbirth": lambda: f"{self._day(1945, 60):%m/%d/%Y}",
            "dotbirth": lambda: f"{self._day(1945, 60):%d.%m.%Y}",
            "date": lambda: self._day(2006, 18).isoformat(),
            "city": fake.city,
            "postcode": fake.postcode,
            "country": english.country,
            "company": lambda: f"{self._word('opening')} {self.random.choice(['Traders', 'Foods', 'Gifts, Ltd.'])}",
            "sentence": lambda: english.sentence(self.random.randint(3, 30)),
            "product": lambda: f"{self._word('opening')} {self._word('product')}",
            "track": lambda: f"{self._word('opening')} {self._word('track')}",
            "film": lambda: f"{self._word('track')} {self._word('product')}",
        }
        made: Cell = makers[content]() if content in makers else self._word(content)
        return made


def _kind(content: str) -> str:
    return next((kind for kind, contents in _KINDS.items() if content.rstrip("?").lower() in contents), "other")


def tables(half: str, size: int) -> Iterator[Table]:
    """Half of each table's rows are in English, and the others in any of the half's locales."""
    schemas, locales, seed = HALVES[half]
    inventor = _Inventor(locales.split(), seed)
    for line in schemas.strip().splitlines():
        name, *columns = line.split()
        headings, contents = zip(*(column.split(":") for column in columns), strict=True)
        fakers = [inventor.random.choice(inventor.fakers[: 1 if row % 2 else None]) for row in range(size)]
        rows = [[inventor.cell(content, fake, row) for content in contents] for row, fake in enumerate(fakers)]
        yield Table(name, list(headings), [_kind(content) for content in contents], rows)
