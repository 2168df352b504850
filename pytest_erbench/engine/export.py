"""Write the data of cases as CSV files for methods that run elsewhere, and read the cases back."""

from __future__ import annotations

import csv
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UsageError
from ..options import Settings
from ..problems.case import Case
from ..problems.conditions import BUILT_IN_AXES
from ..problems.domain import bounds
from ..problems.equation import Equation
from ..problems.observation import Trajectory
from ..problems.sampling import Infeasible, to_csv
from ..progress import tracked
from ..results.results import settings_from_json, settings_to_json
from ..results.writing import cannot_write
from ..suites.formats.text_file import read_text
from .harness import pose
from .plan import Plan

INDEX = "index.csv"
CASES = "cases.json"
_FORMAT = 1
_COLUMNS = (
    *("case", "status", "folder", "random_state"),
    *("truth", "domain", "columns", "reason", "state"),
)


class Selection(NamedTuple):
    """How a set of cases was chosen, as a results file describes it."""

    settings: Settings
    suites: dict[str, str]
    coverage: dict[str, Any]


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists and is no empty folder. Name a new one.")


def export(plan: Plan, settings: Settings, folder: Path) -> Counter[str]:
    """Returns how many cases have each status. The index lists infeasible ones too."""
    require_empty(folder)
    cases = [job.case for job in plan.jobs.values()]
    described = {
        "format": _FORMAT,
        "settings": settings_to_json(replace(settings, regressors=())),
        "suites": {suite.name: suite.spec for suite in plan.suites},
        "coverage": plan.coverage,
        "jobs": _stored_jobs(plan),
        "fingerprints": [case.fingerprint for case in cases],
    }
    statuses: Counter[str] = Counter()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / INDEX).open("w", encoding="utf-8", newline="") as stream:
            index = csv.DictWriter(stream, _COLUMNS)
            index.writeheader()
            for number, case in enumerate(tracked(cases, "case"), start=1):
                # A number, since an equation's id would tell a method what to look for.
                row = _write_case(case, settings, folder / f"{number:06}")
                index.writerow(row)
                statuses[row["status"]] += 1
        # It comes last, so that an export that was cut short cannot be graded.
        (folder / CASES).write_text(json.dumps(described), encoding="utf-8")
    except OSError as error:
        raise cannot_write(folder, error) from error
    return statuses


def read_export(folder: Path) -> tuple[Selection, list[Case]]:
    """The cases are in the order of their folders' numbers."""
    path, again = folder / CASES, "Run `erbench export` again"
    if not path.is_file():
        raise UsageError(
            f"there is no {path}, so {folder} is no whole export of this release. {again} with "
            "the same options, into a new folder."
        )
    try:
        data = json.loads(read_text(path))
        if data["format"] != _FORMAT:
            raise UsageError(f"{path} is of a newer release. Upgrade pytest-erbench.")
        selection = Selection(
            settings_from_json(data["settings"]), data["suites"], data["coverage"]
        )
        equations = [Equation.from_json(each) for each in data["jobs"]["equations"]]
        rows = data["jobs"]["rows"]
        cases = [Case(suite, equations[number], *rest) for _, suite, number, *rest in rows]
        is_same = [case.fingerprint for case in cases] == data["fingerprints"]
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise UsageError(f"{path} is damaged ({error!r}). {again}.") from None
    if not is_same:
        raise UsageError(f"this release draws other data than {folder} holds. {again}, and refit.")
    return selection, cases


def _stored_jobs(plan: Plan) -> dict[str, Any]:
    """With their equations, so that grading reads no suite file, which may have changed."""
    numbers: dict[int, int] = {}
    equations: list[dict[str, Any]] = []
    rows = []
    for job in plan.jobs.values():
        case = job.case
        number = numbers.setdefault(id(case.equation), len(numbers))
        if number == len(equations):
            equations.append(case.equation.to_json())
        rest = [case.condition, case.repeat, case.master_seed, case.is_search]
        rows.append([job.regressor, case.suite, number, *rest])
    return {"equations": equations, "rows": rows}


def _write_case(case: Case, settings: Settings, folder: Path) -> dict[str, str]:
    try:
        problem = pose(case, BUILT_IN_AXES, settings)
    except Infeasible as why:
        return {"case": case.id, "status": "infeasible", "reason": str(why)}
    folder.mkdir()
    data = problem.data
    sets = {"train": data.train, "test": data.test, "extrapolation": data.extrapolation}
    for name, sample in sets.items():
        if sample is not None:
            (folder / f"{name}.csv").write_text(to_csv(sample), encoding="utf-8")
    if trajectories := problem.trajectories:
        (folder / "trajectories.csv").write_text(_as_csv(trajectories), encoding="utf-8")
    box, decoys = bounds(case.equation.variables), iter(data.decoys)
    truth = case.equation.truth.text(data.column_names)
    return {
        "case": case.id,
        "status": "ok",
        "folder": folder.name,
        "random_state": str(case.random_state),
        "truth": f"({truth})" if truth.startswith("-") else truth,  # A spreadsheet would run it.
        "domain": json.dumps([box[next(decoys) if v is None else v] for v in data.columns]),
        "columns": json.dumps(data.columns),
        "state": "" if problem.state is None else str(problem.state),
    }


def _as_csv(trajectories: list[Trajectory]) -> str:
    width = trajectories[0].states.shape[1]
    rows: list[list[object]] = [["trajectory", "t", *(f"x{column}" for column in range(width))]]
    for number, (times, states) in enumerate(trajectories):
        rows += ([number, t, *row] for t, row in zip(times.tolist(), states.tolist(), strict=True))
    return "".join(",".join(map(str, row)) + "\n" for row in rows)
