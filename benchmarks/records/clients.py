"""Prints a table with real clients: sqlite3, pandas, and psql and pg_dump if a server is given."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator

from benchmarks.records.databases import Cell, Table

_SQLITE_MODES = ("list", "csv", "tabs", "column", "table", "box", "markdown", "line", "json", "html", "quote", "insert")
_PSQL_FLAGS = ("", "-x", "-A", "--csv", "-H", "-At", "-t")
_DUMP_FLAGS = ("", "--inserts", "--column-inserts")

Printed = tuple[str, str]  # the client with its mode, and what it printed


def _run(command: list[str], script: str = "") -> str:
    return subprocess.run(command, input=script, capture_output=True, encoding="utf-8", check=True).stdout


def _literal(cell: Cell) -> str:
    if isinstance(cell, str):
        return "'" + cell.replace("'", "''") + "'"
    return "NULL" if cell is None else str(cell)


def _script(table: Table) -> str:
    types = ("integer" if isinstance(cell, int) else "text" for cell in table.rows[0])
    columns = ",\n".join(f'  "{heading}" {kind}' for heading, kind in zip(table.headings, types, strict=True))
    rows = ",\n".join("(" + ", ".join(map(_literal, row)) + ")" for row in table.rows)
    return f'CREATE TABLE "{table.name}" (\n{columns}\n);\nINSERT INTO "{table.name}" VALUES\n{rows};\n'


def _by_sqlite(table: Table) -> Iterator[Printed]:
    script, query = _script(table), f'SELECT * FROM "{table.name}";'
    yield "script", script
    yield "sqlite3 .dump", _run(["sqlite3"], f"{script}.dump")
    yield "sqlite3, no heading", _run(["sqlite3"], script + query)
    yield "sqlite3 csv, no heading", _run(["sqlite3", "-csv"], script + query)
    for mode in _SQLITE_MODES:
        yield f"sqlite3 {mode}", _run(["sqlite3"], f"{script}.mode {mode}\n.headers on\n{query}")


def _by_postgres(table: Table, server: str) -> Iterator[Printed]:
    psql = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", server]
    _run(psql, f"CREATE SCHEMA invented; SET search_path = invented; {_script(table)}")
    try:
        for flag in _PSQL_FLAGS:
            name = f"psql {flag}, no heading" if "t" in flag else f"psql {flag}".strip()
            yield name, _run([*psql, *flag.split()], f'SELECT * FROM invented."{table.name}";')
        for flag in _DUMP_FLAGS:
            yield f"pg_dump {flag}".strip(), _run(["pg_dump", "-n", "invented", *flag.split(), server])
    finally:
        _run(psql, "DROP SCHEMA invented CASCADE;")


def _by_python(table: Table) -> Iterator[Printed]:
    import pandas

    records = [dict(zip(table.headings, row, strict=True)) for row in table.rows]
    yield "JSON", json.dumps(records, indent=2)
    yield "Python dicts", "\n".join(map(repr, records))
    yield "Python tuples, no heading", "\n".join(repr(tuple(row)) for row in table.rows)
    yield "Python fetchall, no heading", repr([tuple(row) for row in table.rows])
    yield "pandas", pandas.DataFrame(records).to_string()
    yield "pandas print", str(pandas.DataFrame(records))
    yield "pandas XML", pandas.DataFrame(records).to_xml(parser="etree")


def printed(table: Table, server: str | None) -> Iterator[Printed]:
    """`server` is the connection string of a throwaway PostgreSQL database."""
    yield from _by_sqlite(table)
    yield from _by_python(table)
    if server:
        yield from _by_postgres(table, server)
