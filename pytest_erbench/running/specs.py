"""The options that start with `--regressor`, read into specs."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..errors import UsageError, unknown_name
from ..formula import dialects as known_dialects
from .child.command import split_command
from .child.parameters import read_value
from .child.project import installed_regressors
from .child.regressors import SPEC_FORMS, resolve_name
from .redaction import HIDDEN, looks_secret, redact
from .regressor_spec import RegressorSpec, Sweep, object_spec

__all__ = [
    "RegressorSpec",
    "Sweep",
    "arguments_for",
    "object_spec",
    "registered_regressors",
    "resolve_regressors",
    "without_others",
]

_LABELLED = re.compile(r"(?P<label>[^:=/]*)=(?P<rest>.*)", re.DOTALL)
_DOTTED_NAME = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_OBJECT = re.compile(rf"(?:[\w-]+(?:\.[\w-]+)*|.+\.py):{_DOTTED_NAME}")
# Quoted text, or one character that opens, closes or separates the values of a sweep.
_SWEEP_MARK = re.compile(r"""'[^']*'|"[^"]*"|[][(){},]""")


@functools.cache
def _installed() -> dict[str, str]:
    return dict(sorted(installed_regressors().items()))


def registered_regressors() -> dict[str, str]:
    """The names in the `erbench.regressors` entry points, each with its `module:Object`."""
    return dict(_installed())


def resolve_regressors(
    specs: Sequence[str],
    params: Sequence[str] = (),
    pythons: Sequence[str] = (),
    registered: Mapping[str, str] | None = None,
    dialects: Sequence[str] = (),
    sweeps: Sequence[str] = (),
) -> list[RegressorSpec]:
    """One spec for each regressor, or for each value of its sweep, in the order given."""
    extra = _checked_registry(registered or {})
    by_label: dict[str, str] = {}
    for text in specs:
        label, spec = _split_spec(text.strip())
        _check_spec(spec, extra)
        if label in by_label:
            raise UsageError(
                f"two regressors have the label {label!r}. "
                f"Give each its own, as in --regressor=second={redact(spec)}"
            )
        by_label[label] = spec
    if not by_label:
        raise UsageError(
            f"no regressor was given. Add --regressor=SPEC, with one of "
            f"{', '.join({**_installed(), **extra})}; or {SPEC_FORMS}."
        )
    labels = list(by_label)
    values = _parameters(params, labels)
    commands = dict(_split_python(text.strip(), labels) for text in pythons)
    readings = dict(_split_dialect(text.strip(), labels) for text in dialects)
    swept = [_split_param(text, labels, "--regressor-sweep", "V1,V2,...") for text in sweeps]
    resolved = []
    for label, spec in by_label.items():
        regressor = RegressorSpec(
            label,
            spec,
            {**values.get(None, {}), **values.get(label, {})},
            commands.get(label, commands.get(None)),
            extra,
            readings.get(label, readings.get(None)),
        )
        own = [(key, text) for owner, key, text in swept if owner in (None, label)]
        resolved += _sweep(regressor, own)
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


def _split_spec(text: str) -> tuple[str, str]:
    labelled = _LABELLED.fullmatch(text)
    label, spec = (labelled["label"], labelled["rest"]) if labelled else (redact(text), text)
    if not label.strip() or not spec.strip():
        raise UsageError(f"--regressor={redact(text)} is incomplete. Write [LABEL=]SPEC.")
    return label.strip(), spec.strip()


def _check_spec(spec: str, extra: Mapping[str, str]) -> None:
    if spec.endswith(".py") and ":" not in spec and spec not in extra:
        raise UsageError(f"{spec} does not say which object to use. Write {spec}:MySR.")
    target = spec if ":" in spec else resolve_name(spec, {**_installed(), **extra})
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


def _parameters(params: Sequence[str], labels: Sequence[str]) -> dict[str | None, dict[str, str]]:
    """The values for each label, and under None those for every regressor."""
    values: dict[str | None, dict[str, str]] = {}
    for text in params:
        label, key, value = _split_param(text, labels, "--regressor-param", "VALUE")
        if key in values.setdefault(label, {}):
            raise UsageError(
                f"the parameter {key} is given twice. Keep one value, or compare them with "
                f"--regressor-sweep={key}=V1,V2."
            )
        values[label][key] = value
    return values


def _sweep(regressor: RegressorSpec, sweeps: Sequence[tuple[str, str]]) -> list[RegressorSpec]:
    if not sweeps:
        return [regressor]
    (key, text), *others = sweeps
    if others:
        raise UsageError(
            f"regressor {regressor.label!r} has two sweeps, of {key} and of {others[0][0]}. "
            "Keep one, or give the regressor again under another label."
        )
    texts = _split_values(text)
    if not all(texts):
        raise UsageError(f"the sweep of {key} has an empty value. Write {key}=V1,V2,...")
    return regressor.swept(key, [read_value(text) for text in texts], texts)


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
