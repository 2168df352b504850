"""Both judges' accuracy, and their time with the `match` and `reason` that every run reads.

Times, and SymPy's limit, are CPU time, and the judges take turns, so that other work on the machine
favours neither. SymPy takes about a second a pair. Two environment variables choose the pairs:

    ERBENCH_TEST_SEED=7     the seed of the generated pairs
    ERBENCH_TEST_EVERY=5    give only every fifth pair to a benchmark that runs SymPy
"""

import gc
import os
import signal
import time
from collections import Counter

import pytest

from pytest_erbench import judge, parse
from pytest_erbench.judging.judge import judge_on
from pytest_erbench.judging.sympy_rule import apply_rule
from pytest_erbench.judging.verdict import Verdict
from pytest_erbench.suites.catalog import load_suites
from support.generated_pairs import generate_pairs
from support.generated_programs import DOMAIN, NAMES, generate_programs
from support.pairs import (
    is_recovered,
    is_right,
    judge_pair,
    published_pairs,
    reference_pairs,
    wrong_among,
)

SEED = int(os.environ.get("ERBENCH_TEST_SEED", "1"))
EVERY = int(os.environ.get("ERBENCH_TEST_EVERY", "1"))
PAIRS_OF_EACH_KIND = 20
SYMPY_SECONDS = 5.0
PAIRS_IN_A_TURN = 50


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
    except (OutOfTime, Exception) as error:
        return Verdict("undecided", repr(error))
    finally:
        signal.signal(signal.SIGPROF, before)


JUDGES = {"default": judge_pair, "sympy": sympy_pair}


def outcome(judge_one, pair):
    start = time.process_time()
    verdict = judge_one(pair)
    match, _ = verdict.match, verdict.reason
    return {
        "seconds": time.process_time() - start,
        "pairs": 1,
        "right": int(verdict.recovered == pair["recovered"]),
        "right_match": int(is_right(pair, verdict)),
        "false_recoveries": int(verdict.recovered and not pair["recovered"]),
        "undecided": int(match == "undecided"),
    }


def compare(benchmark, pairs, names):
    """Each judge's totals."""
    totals = {name: Counter() for name in names}
    for name in names:  # Imports are not timed.
        assert JUDGES[name]({"truth": "sin(x0)", "candidate": "2.0*x0", "domain": [[1, 2]]}).reason
    turns = len(pairs) // PAIRS_IN_A_TURN + 1

    def take_turns():
        for turn in range(turns):
            for name in names:
                gc.collect()
                gc.freeze()  # Or each judge would pay for walking the other's caches.
                for pair in pairs[turn::turns]:
                    totals[name].update(outcome(JUDGES[name], pair))

    benchmark.pedantic(take_turns, rounds=1)
    gc.unfreeze()
    report(benchmark, **{name: dict(total) for name, total in totals.items()})
    return totals


def report(benchmark, **figures):
    benchmark.extra_info.update(figures)
    print(f"\n{figures}")


def test_accuracy_on_generated_pairs(benchmark):
    pairs = list(generate_pairs(SEED, PAIRS_OF_EACH_KIND))
    ours = compare(benchmark, pairs, ["default"])["default"]
    assert ours["false_recoveries"] == 0
    assert ours["right_match"] >= 0.995 * len(pairs)


def test_accuracy_on_generated_programs_without_params(benchmark):
    def count():
        programs = generate_programs(SEED, 200)
        return Counter(
            (m, judge(law, text, DOMAIN, names=NAMES).match) for law, text, m in programs
        )

    counts = benchmark.pedantic(count, rounds=1)
    report(benchmark, counts={" as ".join(pair): n for pair, n in counts.items()})
    assert counts["none", "form"] == 0
    assert counts["form", "form"] >= 0.95 * (counts["form", "form"] + counts["form", "none"])


@pytest.mark.parametrize("source", ["reference", "generated"])
def test_speed_beside_sympy(benchmark, source):
    pairs = reference_pairs() if source == "reference" else list(generate_pairs(SEED, 10))
    totals = compare(benchmark, pairs[::EVERY], JUDGES)
    ratio = totals["sympy"]["seconds"] / totals["default"]["seconds"]
    report(benchmark, ratio=ratio)
    assert totals["default"]["false_recoveries"] == 0
    assert totals["default"]["right_match"] > totals["sympy"]["right_match"]
    if source == "reference":
        assert ratio >= 100


def test_accuracy_on_published_formulas(benchmark):
    pairs = published_pairs()
    labelled = [pair for pair in pairs if pair["recovered"] is not None]
    wrong = benchmark.pedantic(wrong_among, (labelled,), rounds=1)
    physo = [pair for pair in pairs if (pair["method"], pair["noise"]) == ("PhySO", 0.01)]
    ours, theirs = sum(map(is_recovered, physo)), sum(pair["published"] for pair in physo)
    report(benchmark, labelled=len(labelled), wrong=len(wrong), physo=(ours, theirs, len(physo)))
    assert len(wrong) <= 0.002 * len(labelled), wrong
    assert abs(ours - theirs) <= 0.05 * len(physo)


def test_folding_constants_changes_few_of_tpsrs_verdicts(benchmark):
    def verdicts(pair):
        folded = parse(pair["formula"], dialect=pair["dialect"]).to_sympy()
        return is_recovered(pair), is_recovered(pair | {"candidate": folded, "dialect": None})

    pairs = [pair for pair in published_pairs() if pair["method"] == "TPSR"]
    counts = benchmark.pedantic(lambda: Counter(map(verdicts, pairs)), rounds=1)
    changed = counts[True, False] + counts[False, True]
    recovered = counts[True, True] + counts[True, False]
    report(benchmark, recovered=recovered, changed=changed)
    assert changed <= 0.03 * recovered


def test_the_sympy_rule_gives_the_published_verdicts(benchmark):
    """RILS-ROLS was scored by SRBench's rule. The plain misses are left out."""
    pairs = [
        pair
        for pair in published_pairs()
        if pair["method"] == "RILS-ROLS" and (pair["published"] or pair["recovered"] is not False)
    ][::EVERY]

    def count():
        return Counter((pair["published"], sympy_pair(pair).recovered) for pair in pairs)

    counts = benchmark.pedantic(count, rounds=1)
    agreeing = counts[True, True] + counts[False, False]
    report(benchmark, pairs=len(pairs), agreeing=agreeing, only_published=counts[True, False])
    assert agreeing >= 0.95 * len(pairs)


@pytest.mark.parametrize("read", ["recovered", "reason"])
@pytest.mark.parametrize("formula", ["x0", "0.3 + 1.37*x0 - 0.77*x1", "0.7*sin(1.1*x0)*x1"])
def test_a_hundred_plain_misses(benchmark, formula, read):
    laws = [law for law in load_suites(["feynman"])[0].equations if len(law.variables) > 1][:100]
    wrong = parse(formula)

    def judge_all():
        verdicts = [judge_on(law.truth, wrong, law.variables) for law in laws]
        return verdicts, [getattr(verdict, read) for verdict in verdicts]

    assert not any(benchmark(judge_all)[0])


MONSTERS = {
    "tower": "x0**" * 400 + "x0",
    "taller tower": "x0**" * 4900 + "x0",
    "nested gamma": "gamma(" * 5000 + "x0" + ")" * 5000,
    "nested switches": "1.0001*" + "Abs(" * 4000 + "x0 + 1e-9*x1" + ")" * 4000,
    "many switches": "x0" + "".join(f" + 1e-12*Min(x0, {1 + k / 500}*x1)" for k in range(2000)),
    "many factors": "x0" + "".join(f"*(1.0000001 + {k}e-9*x1)" for k in range(600)),
    "many faint terms": "x0" + "".join(f" + 1e-12*sin({1 + k / 500}*x1)" for k in range(2700)),
    "many params": " + ".join(f"params[{k % 20}]*x0**params[{20 + k % 19}]" for k in range(900))
    + " + x1",
    "huge arguments": " + ".join(f"sin(exp({k}*x0))" for k in range(1000, 4000)),
}


@pytest.mark.parametrize("name", MONSTERS)
def test_the_largest_formulas_take_a_few_seconds(benchmark, name):
    def seconds():
        start = time.process_time()
        assert judge("x0", MONSTERS[name], [[1, 5], [1, 5]]).reason
        return time.process_time() - start

    spent = benchmark.pedantic(seconds, rounds=1)
    report(benchmark, cpu_seconds=spent)
    assert spent < 5
