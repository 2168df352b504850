"""A table of answers, in CSV or JSON Lines, with its columns under our names."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..suites.formats.spreadsheet import CsvTable, TableRow, match_columns, read_table
from ..suites.formats.text_file import read_text


def read_columns(path: Path, headings: Mapping[str, Sequence[str]]) -> CsvTable:
    """`headings` gives the names of each of our columns. In each row, the first filled in wins."""
    text, known = read_text(path), {name for names in headings.values() for name in names}
    is_json = text.lstrip().startswith("{") or {".json", ".jsonl"} & set(path.suffixes)
    if is_json and text.strip():
        table = _read_json_lines(path, text, known)
    else:
        table = read_table(path, known, text)
    columns = {}
    for column, names in headings.items():
        if present := [table.columns[name] for name in names if name in table.columns]:
            columns[column] = present[0]
            for _, cells in table.rows:
                cells[present[0]] = next((cells[i] for i in present if cells[i]), "")
    for row in filter(table.overflows, table.rows):
        raise UsageError(
            f"{table.place(row)}: the row has more cells than the header. "
            "Put a formula with a comma in double quotes."
        )
    return replace(table, columns=columns)


def _read_json_lines(path: Path, text: str, known: Collection[str]) -> CsvTable:
    objects = [
        (number, row)
        for number, line in enumerate(text.split("\n"), start=1)
        if line.strip()
        for row in _repeats(_decoded(path, number, line), known)
    ]
    keys = list(dict.fromkeys(key for _, row in objects for key in row))
    columns = {}
    for name, found in match_columns(keys, known).items():
        if len(found) > 1:
            listed = " and ".join(repr(keys[position]) for position in found)
            raise UsageError(f"{path}: both {listed} may be the column {name}. Keep one.")
        columns[name] = found[0]
    rows = [TableRow(number, [_cell(row.get(key)) for key in keys]) for number, row in objects]
    return CsvTable(path, TableRow(objects[0][0], keys), columns, rows)


def _decoded(path: Path, number: int, line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", "too large")
    else:
        if isinstance(value, dict):
            return value
        problem = "it does not begin with {"
    raise UsageError(
        f"{path}, line {number}: this is not one JSON object ({problem}). "
        "Write one whole object on each line."
    )


def _repeats(row: dict[str, Any], known: Collection[str]) -> Iterator[dict[str, Any]]:
    """A row for each object in a list such as LLM-SRBench's `eval_results`; else the row itself."""
    for key, value in row.items():
        is_objects = isinstance(value, list) and all(isinstance(each, dict) for each in value)
        if is_objects and any(match_columns(list(each), known) for each in value):
            yield from ({**row, key: None, **each} for each in value)
            return
    yield row


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value)
