"""Reads lines that are padded to one width, as those of a data frame are. Blanks in all of them part the columns."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from operator import itemgetter
from unicodedata import combining, east_asian_width

from pimask.core.deferred import deferred
from pimask.core.finding.labels.tables.separated import BARS
from pimask.core.finding.labels.tables.table import LONGEST_LINE, Row, Span, Table, headings_of, line_before, line_end

Line = tuple[int, str]  # its start and its text

_FILLED = deferred(r"\S+")
_FEWEST_ROWS = 4  # Without a heading, fewer lines share a width and some blanks by chance.
_SAMPLE = 200


def screen_columns(line: str) -> Sequence[int]:
    """The column of the screen at which each character starts. East Asian characters take two."""
    if line.isascii():
        return range(len(line) + 1)
    widths = (0 if combining(character) else 1 + (east_asian_width(character) in "WF") for character in line)
    return list(accumulate(widths, initial=0))


def _columns(rows: Sequence[str], heading: str = "") -> list[Span]:
    """A single blank parts two columns only after one that is aligned to the right. Any other is inside values."""
    places = ["".join(place) for place in zip(*rows, strict=True)]
    outline = "".join(max(place + above) for place, above in zip(places, heading.ljust(len(places)), strict=True))
    columns: list[Span] = []
    for run in _FILLED.finditer(outline):
        first, last = run.span()
        if columns and first == (end := columns[-1][1]) + 1:
            is_flush = places[end - 1].count(" ") * 2 < len(rows)
            is_next = heading[end - 1] != " " and heading[first:last].strip() if heading else " " in places[first]
            if not (is_flush and is_next):
                first = columns.pop()[0]
        columns.append((first, last))
    return columns


def _cut(line: Line, columns: Sequence[Span], width: int) -> Row:
    """Some programs pad by characters and others by the screen, so a line is cut in the way that gives it the width."""
    start, text = line
    places = range(width + 1) if len(text) == width else screen_columns(text)
    return [(start + bisect_left(places, first), start + bisect_left(places, last)) for first, last in columns]


def _has_width(line: str, width: int) -> bool:
    return len(line) == width or (len(line) < width and screen_columns(line)[-1] == width)


def _sample(lines: Sequence[Line], width: int) -> list[str]:
    even = [text for _, text in lines if len(text) == width]
    return even[:: len(even) // _SAMPLE + 1]


def frame_table(text: str, start: int, line: str) -> Table | None:
    """The table whose heading is this line, if it is aligned to the right. A data frame's index has no heading."""
    if line.endswith(" ") or "\t" in line or len(line_before(text, start)) == len(line):
        return None
    lines, end = list[Line](), start + len(line)
    while _has_width(below := text[end + 1 : (stop := line_end(text, end + 1))], len(line)):
        lines.append((end + 1, below))
        end = stop
    sample = _sample(lines, len(line))
    if not sample or not any(row[0] != " " for row in (line, *sample)) or len(columns := _columns(sample, line)) < 2:
        return None
    # The columns that a data frame leaves out are shown as dots.
    shown = [column for column in columns if line[slice(*column)].strip() != "..."]
    is_right_aligned = all(line[last - 1] != " " for _, last in shown[1:])
    if not is_right_aligned or not headings_of(text, _cut((start, line), shown, len(line))):
        return None
    headings = [line[slice(*column)].strip() for column in columns]
    rows = [_cut(row, columns, len(line)) for row in lines]
    return Table(text, headings, rows, end, separator="  ", sure=len(rows) > 1)


def grid_rows(text: str) -> list[Row]:
    """The rows of a text of which most lines have one width."""
    first = [len(line) for line in text.split("\n", _SAMPLE) if line]
    width, count = max(Counter(first).items(), key=itemgetter(1), default=(0, 0))
    if count < max(_FEWEST_ROWS, len(first) / 3) or width > LONGEST_LINE:
        return []
    texts = text.split("\n")
    starts = accumulate((len(line) + 1 for line in texts), initial=0)
    lines = [line for line in zip(starts, texts, strict=False) if "  " in line[1] and _has_width(line[1], width)]
    sample = _sample(lines, width)
    is_drawn = any(all(bar in row for row in sample) for bar in BARS)
    columns = _columns(sample) if len(sample) >= _FEWEST_ROWS and not is_drawn else []
    return [_cut(line, columns, width) for line in lines] if len(columns) > 1 else []
