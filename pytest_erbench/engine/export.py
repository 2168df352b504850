"""Write the data of cases as CSV files, for methods that run elsewhere."""

from __future__ import annotations

import csv
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..errors import UsageError
from ..problems.case import Case
from ..problems.domain import bounds
from ..problems.sample_csv import to_csv
from ..problems.sampling import Infeasible, draw
from ..results.writing import cannot_write

INDEX = "index.csv"
_COLUMNS = ("case", "status", "folder", "random_state", "truth", "domain", "columns", "reason")


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists and is no empty folder. Name a new one.")


def export(cases: Iterable[Case], folder: Path) -> Counter[str]:
    """Returns how many cases have each status. The index lists infeasible ones too."""
    require_empty(folder)
    statuses: Counter[str] = Counter()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / INDEX).open("w", encoding="utf-8", newline="") as stream:
            index = csv.DictWriter(stream, _COLUMNS)
            index.writeheader()
            for number, case in enumerate(cases, start=1):
                # A number, since an equation's id would tell a method what to look for.
                row = _write_case(case, folder / f"{number:06}")
                index.writerow(row)
                statuses[row["status"]] += 1
    except OSError as error:
        raise cannot_write(folder, error) from error
    return statuses


def _write_case(case: Case, folder: Path) -> dict[str, str]:
    try:
        data = draw(case)
    except Infeasible as why:
        return {"case": case.id, "status": "infeasible", "reason": str(why)}
    folder.mkdir()
    sets = {"train": data.train, "test": data.test, "extrapolation": data.extrapolation}
    for name, sample in sets.items():
        if sample is not None:
            (folder / f"{name}.csv").write_text(to_csv(sample), encoding="utf-8")
    box, decoys = bounds(case.equation.variables), iter(data.decoys)
    truth = case.equation.truth.text(data.column_names)
    return {
        "case": case.id,
        "status": "ok",
        "folder": folder.name,
        "random_state": str(case.random_state),
        "truth": f"({truth})" if truth.startswith("-") else truth,  # or a spreadsheet would run it
        "domain": json.dumps([box[next(decoys) if v is None else v] for v in data.columns]),
        "columns": json.dumps(data.columns),
    }
