"""Both judges on the reference pairs: accuracy, and total time to `recovered`.

Times, and SymPy's limit, are CPU time, and the judges take turns, so that other work on the machine
favours neither. It takes some minutes. Each pair's outcome is kept in pytest's cache: `d/judge/`.
"""

import gc
import json
import signal
import time

import pytest

from pytest_erbench import parse
from pytest_erbench.judging.judge import judge_on
from pytest_erbench.judging.sympy_rule import apply_rule
from pytest_erbench.judging.verdict import Verdict
from pytest_erbench.problems.catalog import load_suites
from support.pairs import is_right, judge_pair, reference_pairs

SYMPY_SECONDS = 5.0
TURNS = 15


class OutOfTime(BaseException):
    """Not an Exception, which SymPy might catch."""


def _interrupt(*_):
    raise OutOfTime


def sympy_pair(pair):
    """The `sympy` judge's rule, without the cost of its child process."""
    before = signal.signal(signal.SIGPROF, _interrupt)
    try:
        signal.setitimer(signal.ITIMER_PROF, SYMPY_SECONDS)
        try:
            return Verdict(*apply_rule(pair["truth"], pair["candidate"]))
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    except OutOfTime:
        return Verdict("undecided", "timed out")
    finally:
        signal.signal(signal.SIGPROF, before)


JUDGES = {"default": judge_pair, "sympy": sympy_pair}


def outcome(name, index, pair):
    start = time.process_time()
    verdict = JUDGES[name](pair)
    seconds = time.process_time() - start
    return {
        "judge": name,
        "pair": index,
        "kind": pair["kind"],
        "seconds": seconds,
        "right": verdict.recovered == pair["recovered"],
        "right_match": is_right(pair, verdict.recovered, lambda: verdict.match),
        "false_recovery": verdict.recovered and not pair["recovered"],
        "undecided": verdict.match == "undecided",
    }


def totals(outcomes, name):
    own = [row for row in outcomes if row["judge"] == name]
    fields = "seconds", "right", "right_match", "false_recovery", "undecided"
    return {field: sum(row[field] for row in own) for field in fields}


def test_the_judge_is_right_and_100_times_as_fast_as_sympy(benchmark, cache):
    pairs = list(enumerate(reference_pairs()))
    outcomes = []
    for judge_one in JUDGES.values():  # imports are not timed
        judge_one({"truth": "sin(x0)", "candidate": "2.0*x0", "domain": [[1, 2]], "integer": False})

    def take_turns():
        with (cache.mkdir("judge") / "outcomes.jsonl").open("w", buffering=1) as log:
            for turn in range(TURNS):
                for name in JUDGES:
                    gc.collect()
                    gc.freeze()  # or each judge would pay for walking the other's caches
                    rows = [outcome(name, index, pair) for index, pair in pairs[turn::TURNS]]
                    log.writelines(json.dumps(row) + "\n" for row in rows)
                    outcomes.extend(rows)

    benchmark.pedantic(take_turns, rounds=1)
    gc.unfreeze()
    ours, theirs = (totals(outcomes, name) for name in JUDGES)
    ratio = theirs["seconds"] / ours["seconds"]
    benchmark.extra_info.update(pairs=len(pairs), default=ours, sympy=theirs, ratio=ratio)
    print(benchmark.extra_info)
    assert ours["false_recovery"] == 0
    assert ours["right_match"] >= 0.995 * len(pairs)
    assert ratio >= 100


@pytest.mark.parametrize("formula", ["x0", "0.3 + 1.37*x0 - 0.77*x1", "0.7*sin(1.1*x0)*x1"])
def test_plain_misses_with_their_reasons(benchmark, formula):
    laws = [law for law in load_suites(["feynman"])[0].equations if len(law.variables) > 1][:100]
    wrong = parse(formula)
    matches = benchmark(lambda: [judge_on(law.truth, wrong, law.variables).match for law in laws])
    benchmark.extra_info["cases"] = len(laws)
    assert set(matches) <= {"none", "form"}
