"""The options that start with `--regressor`, and what `run` takes for them, read into specs."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import UsageError, unknown_name
from ..formula import dialects as known_dialects
from .loaders.command import split_command
from .loaders.project import installed_regressors
from .loaders.regressors import SPEC_FORMS, resolve_name
from .loaders.shapes import read_value
from .objects import HeldObject, name_of, text_of
from .secrets import HIDDEN, hides_value, looks_secret, redact, secrets_in
from .specs import OBJECT_PREFIX, RegressorSpec, Sweep

_LABELLED = re.compile(r"(?P<label>[^:=/]*)=(?P<rest>.*)", re.DOTALL)
_DOTTED_NAME = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_OBJECT = re.compile(rf"(?:[\w-]+(?:\.[\w-]+)*|.+\.py):{_DOTTED_NAME}")
# Quoted text, or one character that opens, closes or separates the values of a sweep.
_SWEEP_MARK = re.compile(r"""'[^']*'|"[^"]*"|[][(){},]""")


class _Value(NamedTuple):
    """Of a parameter. `typed` is its text, unless it was given as an object."""

    value: Any
    typed: str | None = None


@functools.cache
def registered_regressors() -> Mapping[str, str]:
    """The names in the `erbench.regressors` entry points, each with its `module:Object`."""
    return dict(sorted(installed_regressors().items()))


def resolve_regressors(
    regressors: Any,
    params: Sequence[str] | Mapping[str, Any] = (),
    pythons: Sequence[str] = (),
    registered: Mapping[str, str] | None = None,
    dialects: Sequence[str] = (),
    sweeps: Sequence[str] | Mapping[str, Any] = (),
) -> list[RegressorSpec]:
    """One spec for each regressor, or for each value of its sweep, in the order given.

    `regressors` is a spec or an object, or a list of them, or a dict of them by label.
    """
    extra = _checked_registry(registered or {})
    by_label = _by_label(regressors, extra)
    labels = list(by_label)
    values = _parameters(params, labels)
    commands = dict(_split_python(text.strip(), labels) for text in pythons)
    readings = dict(_split_dialect(text.strip(), labels) for text in dialects)
    swept = list(_split_params(sweeps, labels, "--regressor-sweep", "V1,V2,..."))
    resolved: list[RegressorSpec] = []
    for label, regressor in by_label.items():
        spec = RegressorSpec(
            label,
            regressor if isinstance(regressor, str) else OBJECT_PREFIX + name_of(regressor),
            python=commands.get(label, commands.get(None)),
            registered=extra,
            dialect=readings.get(label, readings.get(None)),
        )
        own = values.get(None, {}) | values.get(label, {})
        own_sweeps = [(key, value) for owner, key, value in swept if owner in (None, label)]
        resolved += _swept(spec, regressor, own, own_sweeps)
    return resolved


def arguments_for(specs: Sequence[RegressorSpec]) -> list[str]:
    """The options that give all these regressors again, with each sweep as one option."""
    sweeps: dict[str, list[str]] = {}
    for spec in specs:
        if spec.sweep is not None:
            sweeps.setdefault(spec.sweep.of, []).append(spec.sweep.value)
    arguments = []
    for spec in specs:
        if spec.sweep is None:
            arguments += spec.arguments(scoped=len(specs) > 1)
        elif values := sweeps.pop(spec.sweep.of, None):
            whole = replace(spec, sweep=spec.sweep._replace(value=",".join(values)))
            arguments += whole.arguments(scoped=len(specs) > len(values))
    return arguments


def without_others(
    options: Sequence[str], mark: str, chosen: Sequence[str], known: Sequence[str]
) -> list[str]:
    """Drop each option that starts with `mark` after the label of a spec that is not `chosen`."""
    ours, theirs = ({_split_spec(text.strip())[0] for text in specs} for specs in (chosen, known))
    labels, others = list(ours | theirs), theirs - ours
    return [text for text in options if _split_label(text.strip(), labels, mark)[0] not in others]


def _checked_registry(registered: Mapping[str, str]) -> dict[str, str]:
    for name, spec in registered.items():
        if not (
            isinstance(name, str) and re.fullmatch(r"[\w.+-]+", name) and isinstance(spec, str)
        ):
            raise UsageError(
                f"cannot register {name!r} as {spec!r}. Give a plain name and a spec as text, "
                "as in {'mine': 'mymodule:MySR'}: the regressor is imported in another process."
            )
    return dict(registered)


def _by_label(regressors: Any, extra: Mapping[str, str]) -> dict[str, Any]:
    if isinstance(regressors, Mapping):
        entries = list(regressors.items())
    else:
        several = regressors if isinstance(regressors, list | tuple) else [regressors]
        entries = [(None, each) for each in several]
    found: dict[str, Any] = {}
    for label, each in entries:
        if label is not None and not (isinstance(label, str) and re.fullmatch(r"[^:=/]+", label)):
            raise UsageError(f"a label cannot be {label!r}. Give a text with none of : = /")
        if isinstance(each, str):
            label, each = _split_spec(each.strip() if label is None else f"{label}={each}")
            _check_spec(each, extra)
        else:
            label = (label or "").strip() or re.split("[:.]", name_of(each))[-1].strip("<>")
        if label in found:
            raise UsageError(
                f"two regressors have the label {label!r}. Give each its own, as in "
                f"--regressor=second={redact(each) if isinstance(each, str) else name_of(each)}"
            )
        found[label] = each
    if not found:
        raise UsageError(
            f"no regressor was given. Add --regressor=SPEC, with one of "
            f"{', '.join({**registered_regressors(), **extra})}; or {SPEC_FORMS}."
        )
    return found


def _split_spec(text: str) -> tuple[str, str]:
    labelled = _LABELLED.fullmatch(text)
    label, spec = (labelled["label"], labelled["rest"]) if labelled else (redact(text), text)
    if not label.strip() or not spec.strip():
        raise UsageError(f"--regressor={redact(text)} is incomplete. Write [LABEL=]SPEC.")
    return label.strip(), spec.strip()


def _check_spec(spec: str, extra: Mapping[str, str]) -> None:
    if spec.endswith(".py") and ":" not in spec and spec not in extra:
        raise UsageError(f"{spec} does not say which object to use. Write {spec}:MySR.")
    target = spec if ":" in spec else resolve_name(spec, {**registered_regressors(), **extra})
    kind, _, rest = target.partition(":")
    if kind == "cmd":
        _check_command(rest, f"--regressor={redact(spec)}")
    elif not (rest if kind == "srbench" else _OBJECT.fullmatch(target)):
        hint = " Use one colon, not two." if "::" in target else ""
        raise UsageError(f"cannot read the regressor {redact(target)!r}.{hint} Write {SPEC_FORMS}.")


def _check_command(command: str, option: str) -> None:
    try:
        split_command(command)
    except UsageError as error:
        raise UsageError(f"{option}: {error}") from None


def _split_label(text: str, labels: Sequence[str], mark: str) -> tuple[str | None, str]:
    """Labels are matched whole, because they may hold dots and equals signs themselves."""
    label = max((label for label in labels if text.startswith(label + mark)), key=len, default=None)
    return label, text if label is None else text[len(label + mark) :]


def _parameters(
    params: Sequence[str] | Mapping[str, Any], labels: Sequence[str]
) -> dict[str | None, dict[str, _Value]]:
    """The values for each label, and under None those for every regressor."""
    values: dict[str | None, dict[str, _Value]] = {}
    for label, key, value in _split_params(params, labels, "--regressor-param", "VALUE"):
        if key in values.setdefault(label, {}):
            raise UsageError(
                f"the parameter {key} is given twice. Keep one value, or compare them with "
                f"--regressor-sweep={key}=V1,V2."
            )
        values[label][key] = value
    return values


def _swept(
    spec: RegressorSpec,
    regressor: Any,
    params: Mapping[str, _Value],
    sweeps: Sequence[tuple[str, _Value]],
) -> Iterator[RegressorSpec]:
    if not sweeps:
        yield _with_params(spec, regressor, params)
        return
    (key, given), *others = sweeps
    if others:
        raise UsageError(
            f"regressor {spec.label!r} has two sweeps, of {key} and of {others[0][0]}. "
            "Keep one, or give the regressor again under another label."
        )
    if key in params:
        raise UsageError(f"the parameter {key} is both set and swept. Keep one of the two.")
    for value in _sweep_values(key, given):
        each = _with_params(spec, regressor, {**params, key: value})
        text = each.param_texts[key]
        if hides_value(key, value.value) or secrets_in(text):
            raise UsageError(
                f"cannot sweep {key}: it looks like a secret, and a sweep's values are shown. "
                "Give the regressor once for each value, under labels of your own."
            )
        yield replace(each, label=f"{spec.label}@{key}={text}", sweep=Sweep(spec.label, key, text))


def _with_params(
    spec: RegressorSpec, regressor: Any, params: Mapping[str, _Value]
) -> RegressorSpec:
    if not spec.is_object:
        return replace(spec, param_texts={key: _literal(key, each) for key, each in params.items()})
    values = {key: each.value for key, each in params.items()}
    texts = {key: text_of(value) for key, value in values.items()}
    return replace(spec, param_texts=texts, held=HeldObject(regressor, values))


def _literal(key: str, given: _Value) -> str:
    """The text of a parameter for a regressor that is named by a spec."""
    if given.typed is not None:
        return given.typed
    value = given.value.tolist() if isinstance(given.value, np.generic) else given.value
    text = value if isinstance(value, str) and read_value(value) == value else repr(value)
    if type(read_value(text)) is not type(value):
        raise UsageError(
            f"{key}={text} is no Python literal, so it cannot go to a regressor that is named by "
            "text. Pass the regressor itself, as a class or a function."
        )
    return text


def _sweep_values(key: str, given: _Value) -> list[_Value]:
    if given.typed is not None:
        values = [_Value(read_value(text), text) for text in _split_values(given.typed)]
    elif isinstance(given.value, str) or not np.iterable(given.value):
        raise UsageError(f"regressor_sweep takes one parameter and a list: {{{key!r}: [1, 2]}}.")
    else:
        values = list(map(_Value, given.value))
    if not values or any(each.typed == "" for each in values):
        raise UsageError(f"the sweep of {key} has an empty value. Write {key}=V1,V2,...")
    if len({text_of(each.value) for each in values}) < len(values):
        raise UsageError(f"the sweep of {key} has the same value twice. Give each once.")
    return values


def _split_values(text: str) -> list[str]:
    """Split at the commas that are outside quotes and brackets."""
    values, start, depth = [], 0, 0
    for mark in _SWEEP_MARK.finditer(text):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}":
            depth -= 1
        elif mark[0] == "," and depth == 0:
            values.append(text[start : mark.start()].strip())
            start = mark.end()
    if depth != 0:
        raise UsageError(f"the brackets in the sweep's values {redact(text)} do not match.")
    return [*values, text[start:].strip()]


def _split_dialect(text: str, labels: Sequence[str]) -> tuple[str | None, str]:
    label, name = _split_label(text, labels, "=")
    if "=" in name:
        raise unknown_name("regressor label", text.rpartition("=")[0], labels)
    return label, known_dialects.resolve(name.strip()).name


def _split_params(
    given: Sequence[str] | Mapping[str, Any], labels: Sequence[str], option: str, form: str
) -> Iterator[tuple[str | None, str, _Value]]:
    """The label, key and value of each `[LABEL.]KEY=TEXT`, or of each entry of a dict."""
    for each in given:
        if isinstance(given, Mapping):
            label, key, _ = _split_param(f"{each}=", labels, option, form)
            yield label, key, _Value(given[each])
        else:
            label, key, text = _split_param(each, labels, option, form)
            yield label, key, _Value(read_value(text), text)


def _split_param(
    text: str, labels: Sequence[str], option: str, form: str
) -> tuple[str | None, str, str]:
    label, rest = _split_label(text.lstrip(), labels, ".")
    key, equals, value = rest.partition("=")
    key = key.strip()
    if equals and "." in key:
        owner = key.rpartition(".")[0]
        raise unknown_name(
            "regressor label", owner if label is None else f"{label}.{owner}", labels
        )
    if not equals or not key.isidentifier():
        raise UsageError(
            f"cannot read {option}={redact(text)}. Write [LABEL.]KEY={form}, "
            "where KEY is the name of a parameter."
        )
    if looks_secret(key) and value == HIDDEN:
        raise UsageError(f"the value of {key} was hidden as {HIDDEN}. Put the real one back.")
    return label, key, value


def _split_python(text: str, labels: Sequence[str]) -> tuple[str | None, str]:
    label, command = _split_label(text, labels, "=")
    stray = re.match(r"([\w.:+-]+)=", text)
    if label is None and stray:
        otherwise = f"to set a variable, start with `env {stray[1]}=...`"
        raise unknown_name("regressor label", stray[1], labels, otherwise)
    _check_command(command, f"--regressor-python={redact(text)}")
    return label, command
