"""The reference pairs of truth and candidate, with the right verdict for each."""

import json

from pytest_erbench import judge
from support.reference import reference_file


def reference_pairs():
    return [json.loads(line) for line in reference_file("judge/pairs.jsonl").open()]


def judge_pair(pair):
    return judge(pair["truth"], pair["candidate"], pair["domain"], pair["integer"])


def is_right(pair, recovered, match):
    """`match` is only called where the pair fixes it, since it may cost a fit."""
    return recovered == pair["recovered"] and (pair["match"] is None or match() == pair["match"])
