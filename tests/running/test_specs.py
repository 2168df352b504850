import json
import pickle

import pytest

from pytest_erbench.errors import UsageError
from pytest_erbench.running.arguments import (
    arguments_for,
    registered_regressors,
    resolve_regressors,
)
from pytest_erbench.running.specs import RegressorSpec


def from_arguments(arguments):
    options = {name: [] for name in ("", "-param", "-python", "-dialect", "-sweep")}
    for argument in arguments:
        flag, _, value = argument.partition("=")
        options[flag.removeprefix("--regressor")].append(value)
    specs, params, pythons, dialects, sweeps = options.values()
    return resolve_regressors(specs, params, pythons, None, dialects, sweeps)


def stored(*params, spec="linear"):
    (resolved,) = resolve_regressors([spec], params)
    return RegressorSpec.from_json(json.loads(json.dumps(resolved.to_json())))


@pytest.mark.parametrize(
    ("text", "label", "spec"),
    [
        ("linear", "linear", "linear"),
        ("pkg.mymodule:MySR", "pkg.mymodule:MySR", "pkg.mymodule:MySR"),
        ("v1.2=../a b/m.py:Outer.Inner", "v1.2", "../a b/m.py:Outer.Inner"),
        ("./k=1/m.py:M", "./k=1/m.py:M", "./k=1/m.py:M"),
        ("cmd:fit --data={csv}", "cmd:fit --data={csv}", "cmd:fit --data={csv}"),
        ("c=cmd:fit --data={csv}", "c", "cmd:fit --data={csv}"),
        ("srbench:methods/afp", "srbench:methods/afp", "srbench:methods/afp"),
    ],
)
def test_labels_and_specs_survive_every_round_trip(text, label, spec):
    params = [f"{label}.shape=(1, 2)", "tags={'a'}", "raw=b'x'", "big=1e999", "text=a=b.c"]
    (resolved,) = resolve_regressors([text], params, [f"{label}=env A=b python"])
    assert (resolved.label, resolved.spec, resolved.python) == (label, spec, "env A=b python")
    assert resolved.params == {
        "shape": (1, 2),
        "tags": {"a"},
        "raw": b"x",
        "big": float("inf"),
        "text": "a=b.c",
    }
    assert RegressorSpec.from_json(json.loads(json.dumps(resolved.to_json()))) == resolved
    assert from_arguments(resolved.arguments()) == [resolved]


def test_a_labelled_option_wins_over_a_general_one_in_any_order():
    first, second = resolve_regressors(
        ["a=sparse", "a.b=sparse"], ["a.b.n=2", "n=1", "a.m=3"], ["a.b=mine", "/k=v/python"]
    )
    assert (first.params, first.python) == ({"n": 1, "m": 3}, "/k=v/python")
    assert (second.params, second.python) == ({"n": 2}, "mine")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (([],), "no regressor was given"),
        ((["operan"],), "Did you mean 'operon'"),
        ((["linear", "linear"],), "two regressors have the label 'linear'"),
        ((["a="],), "incomplete"),
        ((["=linear"],), "incomplete"),
        ((["m.py"],), "Write m.py:MySR"),
        ((["m.py::MySR"],), "one colon"),
        ((["mymodule:"],), "cannot read the regressor"),
        ((["srbench:"],), "cannot read the regressor"),
        ((["cmd:"],), "the command is empty"),
        ((["cmd:echo 'x"],), "no closing quotation"),
        ((["big=linear"], ["bog.n=1"]), "label 'bog'. Did you mean 'big'"),
        ((["linear"], ["n"]), "KEY=VALUE"),
        ((["linear"], ["max-terms=1"]), "KEY=VALUE"),
        ((["linear"], ["api_key=***"]), "Put the real one back"),
        ((["big=linear"], [], ["bog=python"]), "Did you mean 'big'"),
        ((["linear"], [], [""]), "the command is empty"),
        ((["mine"], [], [], {"mine": dict}), "a spec as text"),
        ((["mine"], [], [], {"mine": "mine"}), "registered as itself"),
        ((["linear"], ["n=1", "n=2"]), "n is given twice"),
        ((["linear"], [], [], None, ["operan"]), "Did you mean 'operon'"),
        ((["big=linear"], [], [], None, ["bog=operon"]), "Did you mean 'big'"),
        ((["linear"], ["n=1"], [], None, [], ["n=2,3"]), "both set and swept"),
        ((["linear"], [], [], None, [], ["n=1,2", "m=1,2"]), "two sweeps"),
        ((["linear"], [], [], None, [], ["n=10,1_0"]), "same value twice"),
        ((["linear"], [], [], None, [], ["n=1,,2"]), "empty value"),
        ((["linear"], [], [], None, [], ["n=(1,2"]), "do not match"),
        ((["linear"], [], [], None, [], ["api_key=a,b"]), "looks like a secret"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(UsageError, match=message):
        resolve_regressors(*options)


def test_shipped_regressors_are_registered_like_any_other():
    assert registered_regressors()["sparse"] == "erbench_adapters.builtin.sparse:Sparse"


@pytest.mark.parametrize(
    ("spec", "param", "python"),
    [
        ("linear", "api_key=hunter2", "python"),
        ("linear", "HF_TOKEN='hunter2'", "python"),
        ("linear", "url=http://me:hunter2@localhost/v1", "python"),
        ("linear", "url=http://localhost/v1?key=hunter2&a=1", "python"),
        ("linear", "inner={'n': 1, 'password': 'hunter2'}", "python"),
        ("linear", "headers=['Authorization: Bearer hunter2']", "python"),
        ("cmd:fit --api-key hunter2 {csv}", "n=1", "python"),
        ("cmd:fit --token='hunter2' {csv}", "n=1", "python"),
        ("linear", "accessToken=hunter2", "python"),
        ("linear", "api_keys=['hunter2', 'other']", "python"),
        ("linear", "passphrase=hunter2", "python"),
        ("linear", "pwd=hunter2", "python"),
        ('cmd:curl -H "X-Api-Key: hunter2" {csv}', "n=1", "python"),
        ("linear", "n=1", "env MY_SECRET=hunter2 python"),
    ],
)
def test_secrets_reach_workers_and_nothing_else(spec, param, python):
    (resolved,) = resolve_regressors([spec], [param], [python])
    shown = f"{resolved.label} {resolved!r} {resolved.arguments()} {resolved.to_json()}"
    assert "hunter2" not in shown
    assert "***" in shown
    assert "hunter2" in str(vars(pickle.loads(pickle.dumps(resolved))))


def test_harmless_look_alikes_are_not_hidden():
    params = ["max_tokens=5", "api_key_env=MY_KEY", "monkey=yes", "token=None"]
    (resolved,) = resolve_regressors(["cmd:fit --token={token}"], params)
    assert from_arguments(resolved.arguments()) == [resolved]


def test_a_sweep_keeps_its_order_and_every_spec_replays():
    specs = from_arguments(
        [
            *("--regressor=a=sparse", "--regressor=linear", "--regressor-param=linear.m=1"),
            *("--regressor-sweep=a.n=10, 2,(1,2),'x,y'", "--regressor-dialect=a=Operon"),
        ]
    )
    assert [spec.params.get("n") for spec in specs] == [10, 2, (1, 2), "x,y", None]
    assert (specs[1].label, specs[1].sweep) == ("a@n=2", ("a", "n", "2"))
    assert [spec.dialect for spec in specs] == [*["operon"] * 4, None]
    assert from_arguments(arguments_for(specs)) == specs
    for spec in specs:
        assert from_arguments(spec.arguments()) == [spec]
        assert RegressorSpec.from_json(json.loads(json.dumps(spec.to_json()))) == spec


@pytest.mark.parametrize(
    "form", ["sort_key={}", "split_key={}", "key={}", "my_token='{} x'", "inner={{'by_key': '{}'}}"]
)
def test_a_setting_that_looks_like_a_secret_is_told_apart(form):
    good, bad = stored(form.format("good")), stored(form.format("bad"))
    assert good.changes(bad)
    assert not good.changes(resolve_regressors(["linear"], [form.format("good")])[0])
    assert ("good" in repr(good)) == form.startswith("sort")


def test_so_is_one_in_a_command():
    good, bad = (stored(spec=f"cmd:fit --sort-key {value}") for value in ("good", "bad"))
    assert list(good.changes(bad)) == ["spec"]


@pytest.mark.parametrize("name", ["api_key", "password", "HF_TOKEN", "token", "aws_access_key"])
def test_a_credential_leaves_no_trace_and_may_be_renewed(name):
    assert stored(f"{name}=hunter2").to_json() == stored(f"{name}=hunter3").to_json()


@pytest.mark.parametrize("name", ["sort_key", "split_key"])
def test_a_value_that_the_last_release_hid_matches_any(name):
    old = RegressorSpec.from_json({"label": "linear", "spec": "linear", "params": {name: "***"}})
    assert not old.changes(stored(f"{name}=good"))
    assert old.changes(stored())
