import csv
import json
import re
import shlex
import statistics
from dataclasses import replace
from pathlib import Path

import pytest
from msgspec import structs

import pytest_erbench as erbench
from pytest_erbench.analysis import breakdown
from pytest_erbench.analysis.statistics import rate
from pytest_erbench.analysis.summary import mean_of
from pytest_erbench.cli.main import main
from pytest_erbench.engine.configuration import read_regressors, read_settings
from pytest_erbench.engine.plan import make_plan
from pytest_erbench.engine.reference import REFERENCE_FILE, shipped_reference
from pytest_erbench.engine.regrade import read_current, regrade
from pytest_erbench.engine.saving import write_results
from pytest_erbench.judging.verdict import JUDGE_VERSION
from pytest_erbench.problems.conditions import AXES
from pytest_erbench.results.replay import replay_command
from support.records import make_records, make_results
from support.reference import PROJECT

METHODS = ["power-law", "sparse", "rils-rols", "gplearn", "eggp", "operon", "pysr"]
FLOORS = ["power-law", "sparse"]
PAGES = ("comparing.md", "erbench.md")
RANK = ("--erbench", "--erbench-reference", "--regressor=methods:product")


def words(text):
    return " ".join(text.split())


def copy_of(method, label, **environment):
    """A run with --erbench-reference that did just as this method did."""
    whole = shipped_reference()
    records = [
        structs.replace(record, regressor=label, id=f"{record.case}[{label}]")
        for record in whole.by_regressor()[method]
    ]
    return replace(
        whole,
        settings=replace(whole.settings, regressors=(), reference=True),
        records=records,
        planned=len(records),
        environment=replace(whole.environment, **environment),
    )


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(name, results, *options):
        write_results(results, tmp_path / "mine.json")
        status = main([name, "mine.json", *options])
        return status, words("".join(capsys.readouterr()))

    return run


def test_each_method_was_graded_on_todays_cases_by_todays_judge(tmp_path):
    settings = read_settings({"reference": True}, read_regressors({"regressor": "sparse"}))
    planned = {
        (j.case.id, j.case.fingerprint) for j in make_plan(settings, AXES, tmp_path).jobs.values()
    }
    reference = shipped_reference()
    assert len(planned) == 270
    assert list(reference.by_regressor()) == METHODS
    for records in reference.by_regressor().values():
        assert {(r.case, r.fingerprint) for r in records if r.counts} == planned
    own = {"regressors": settings.regressors, "timeout": settings.timeout, "reference": True}
    assert replace(reference.settings, **own) == settings
    assert json.loads(REFERENCE_FILE.read_text())["judge_version"] == JUDGE_VERSION


def test_each_method_ran_at_its_defaults_to_its_own_end():
    reference = shipped_reference()
    for spec in reference.settings.regressors:
        is_ours = spec.spec in FLOORS
        assert spec.params == ({} if is_ours else {"library_defaults": True})
        assert is_ours or reference.environment.regressors[spec.label]
    assert all(r.cpu_seconds and not r.stopped and r.status != "timeout" for r in reference.records)


def test_a_method_gives_its_stored_verdicts_again():
    """benchmarks/test_reference.py does this for the other methods, and under load."""
    stored = {record.id: record.match for record in shipped_reference().records}
    rows = erbench.run(FLOORS, reference=True, sample=10, progress=False).rows()
    assert {row["match"] for row in rows} >= {"exact", "none"}
    assert [row["match"] for row in rows] == [stored[row["id"]] for row in rows]


def test_the_manual_has_the_shipped_figures():
    by_method = shipped_reference().by_regressor()
    easy = {record.case for record in by_method["power-law"] if record.recovered}
    ranking, beside_paper = ((PROJECT / "docs" / page).read_text() for page in PAGES)
    assert set(re.findall(r"^\| `([\w-]+)` \|", ranking, re.MULTILINE)) == set(METHODS)
    for method, own in by_method.items():
        feynman, generated = breakdown.by_suite(own).values()
        hard = [record for record in own if record.case not in easy]
        counts = " | ".join(str(rate(part).successes) for part in (feynman, generated, hard))
        version = shipped_reference().environment.regressors[method] or "our floor"
        seconds = float(f"{statistics.median(record.cpu_seconds for record in own):.2g}")
        assert f"| `{method}` | {version} | {counts} | {seconds:g} |" in ranking
        (mean, error), (jaccard, _) = (mean_of(generated, m) for m in ("recovered", "jaccard"))
        assert f"| `{method}` | {mean:.2f} ± {error:.2f} | {jaccard:.2f} |" in beside_paper


def test_a_run_is_ranked_on_its_own_laws_whatever_the_ini_sets_up(project):
    project.write(
        "pytest.ini",
        """
        [pytest]
        erbench_suite = tiny.toml
        erbench_complexity = 9-
        erbench_baseline = absent.json
        erbench_budget = 10
        erbench_json = usual.json
        """,
    )
    run = project.pytest(*RANK, "--erbench-sample=4", "--erbench-markdown=summary.md")
    assert run.status == 0, run.output
    assert not (project.path / "usual.json").exists()
    for text in map(words, (run.output, (project.path / "summary.md").read_text())):
        assert re.search(rf"methods:product \([^)]*\) \w+ place \d of {len(METHODS) + 1}", text)
        assert re.search(r"feynman \(\d of 120\).*generated \(\d of 150\)", text)
        assert re.search(r"operon 0\.6\.2 \(library_defaults=True; [\d.]+ CPU s a fit", text)
        assert re.search(r"had [\d.]+ times the speed of the reference's", text)
        assert "do not all have the same cases" not in text
    assert "What defeats operon" not in run.output


@pytest.mark.parametrize(("limit", "seconds"), [({"timeout": 500}, 400), ({"seconds": 7}, 7)])
def test_a_method_keeps_its_own_limits(limit, seconds):
    def told(X, y, time_limit):
        return f"{time_limit:g}*x0"

    results = erbench.run(told, reference=True, sample=1, progress=False, **limit)
    assert [row["formula"] for row in results.rows()] == [f"{seconds}*x0"]
    assert results.passed
    assert "rils-rols" in repr(results)
    assert "rils-rols" in results._repr_html_()


def test_a_run_among_the_earlier_reference_is_set_beside_this_one(command):
    earlier = read_current(Path(__file__).with_name("ranked-by-0.1.0.json"))
    status, text = command("compare", earlier)
    assert status == 0
    assert "feynman (6 of 120)" in text
    assert re.search(r"(mine sparse|sparse mine) open 6 0 0", text)
    assert "rils-rols 1.6.7" in text
    assert "generated" not in text


@pytest.mark.parametrize(
    "option",
    ["judge=sympy", "suite=smoke", "axis=noise", "seeds=2", "seed=1", "hints", "stop=found"],
)
def test_other_terms_are_refused(project, option):
    run = project.pytest(*RANK, f"--erbench-{option}")
    assert run.status == 4
    assert f"Leave out --erbench-{option.partition('=')[0]}." in run.output


def test_a_case_that_the_others_never_had_is_refused_before_any_fit(project):
    ids = ("erbench::feynman::I.12.5", "erbench::feynman::I.12.1::noise-0.01-seed0")
    run = project.pytest(*RANK, *ids)
    assert run.status == 4
    assert "the reference has no erbench::feynman::I.12.1::noise-0.01-seed0." in run.output


@pytest.mark.parametrize("law", ["feynman::I.6.2a", "generated::syn-00001"])
def test_a_replay_has_the_rankings_problem_and_shows_its_miss(project, law):
    project.write("pytest.ini", "[pytest]\nerbench_seed = 3\nerbench_hints = true")
    project.pytest(*RANK, f"erbench::{law}", "--erbench-json=results.json")
    results = read_current(project.path / "results.json")
    _, *replay = shlex.split(replay_command(results, results.records[0]))
    run = project.pytest(*replay, "--erbench-in-process", "--erbench-json=replay.json")
    assert run.status == 1
    assert "rils-rols" not in run.output
    assert project.cases("replay.json")[0]["fingerprint"] == results.records[0].fingerprint
    assert re.search(r"\(1 of 1[25]0\)", run.output)


def test_a_baseline_that_is_asked_for_is_gated_as_the_ini_says(project):
    project.write("pytest.ini", "[pytest]\nerbench_gate = strict")
    options = (*RANK, "erbench::feynman::I.12.1")
    assert project.pytest(*options, "--erbench-json=baseline.json").status == 0
    project.write("methods.py", "def product(X, y): return 'x0'")
    assert project.pytest(*options, "--erbench-baseline=baseline.json").status == 1


def test_a_copy_of_a_method_ties_with_it_and_keeps_its_label(command):
    recovered = {m: rate(own).successes for m, own in shipped_reference().by_regressor().items()}
    best, worst = max(recovered, key=recovered.get), min(recovered, key=recovered.get)
    speed = 2 * shipped_reference().environment.speed
    status, text = command("compare", copy_of(best, best, speed=speed, workers=8, cores=2))
    assert status == 0
    assert re.search(rf"cannot be told apart from [^:]*{best} \(reference\)", text)
    assert re.search(rf"{best} \(reference\) \S+ {best} open 270 0 0", text)
    assert "had 2.00 times the speed" in text
    assert "8 workers had only 2 cores" in text
    _, text = command("compare", copy_of(worst, "mine", speed=None))
    assert "It is significantly below" in text
    assert "an unknown share of the speed" in text


def test_the_papers_table_has_the_reference_unless_it_is_declined(command, tmp_path):
    def table(results, *options):
        assert command("report", results, "--latex=table.tex", *options)[0] == 0
        return (tmp_path / "table.tex").read_text()

    ranked = copy_of("sparse", "mine")
    assert re.findall(r"^([\w-]+).* & ", table(ranked), re.MULTILINE)[: 1 + len(METHODS)] == sorted(
        ["mine", *METHODS],
        key=lambda m: -rate(shipped_reference().by_regressor()[m.replace("mine", "sparse")]).value,
    )
    assert "ran to their own end on one thread, at their authors' default" in table(ranked)
    assert "operon" not in table(ranked, "--no-reference")
    few = replace(ranked, records=ranked.records[:2])
    assert "operon" not in table(regrade(few, require="r2:0.9"))
    longer = replace(ranked, settings=replace(ranked.settings, reference=False, timeout=60))
    assert "operon" not in table(longer)
    assert "in mine: each method's own, with a timeout of 60 s" in table(longer, "--reference")


def test_other_cases_are_not_set_beside_the_reference(command):
    status, text = command("compare", make_results(make_records([[True]])), "--reference")
    assert status == 4
    assert "mine.json has cases that the reference lacks" in text


def test_runs_on_different_laws_have_no_common_ranking(command, tmp_path):
    whole = copy_of("sparse", "mine")
    write_results(replace(whole, records=whole.records[:20]), tmp_path / "part.json")
    status, text = command("compare", whole, "part.json")
    assert (status, "no common ranking" in text) == (4, True)


def test_the_references_rows_are_marked_in_the_csv(command, tmp_path):
    command("report", copy_of("sparse", "mine"), "--csv=cases.csv")
    with (tmp_path / "cases.csv").open() as file:
        marks = {(row["regressor"], row["caveats"]) for row in csv.DictReader(file)}
    assert marks == {("mine", ""), *((method, "reference") for method in METHODS)}
