"""Pairs of a truth and a candidate, with the right verdict for each."""

import json

from pytest_erbench import FormulaError, judge, parse
from pytest_erbench.judging.definition import DEFAULT_TOLERANCE, tolerance_for
from support.reference import reference_file


def _rows(name):
    return [json.loads(line) for line in reference_file(name).read_text().splitlines()]


def reference_pairs(name="pairs"):
    return _rows(f"judge/{name}.jsonl")


def published_pairs():
    """`recovered` is None where there is room for doubt. `published` is the authors' verdict."""
    return [
        row | {"candidate": row["formula"], "tolerance": tolerance_for(row["noise"])}
        for row in _rows("published/formulas.jsonl")
    ]


def judge_pair(pair):
    """The truth is always over x0, x1 and so on, whatever names the candidate uses."""
    formula = parse(pair["candidate"], len(pair["domain"]), pair.get("names"), pair.get("dialect"))
    tolerance = pair.get("tolerance", DEFAULT_TOLERANCE)
    return judge(pair["truth"], formula, pair["domain"], pair.get("integer", False), tolerance)


def is_recovered(pair):
    """A formula that cannot be read is a miss."""
    try:
        return judge_pair(pair).recovered
    except FormulaError:
        return False


def is_right(pair, verdict):
    """The match is only read where the pair fixes it, since it may cost a fit."""
    if verdict.recovered != pair["recovered"]:
        return False
    return pair.get("match") is None or verdict.match == pair["match"]


def wrong_among(pairs):
    def is_wrong(pair):
        try:
            return not is_right(pair, judge_pair(pair))
        except FormulaError:
            return pair["recovered"]

    return list(filter(is_wrong, pairs))
