"""The keywords of `run` that take Python objects, where the flags take only text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import UsageError, unknown_name
from ..problems.conditions import Axis, with_user_axes
from ..running.child.parameters import read_value
from ..running.specs import RegressorSpec, object_spec
from .configuration import read_regressors

_PLACEHOLDER = "given:as_object"
"""Stands for an object while the text options, which go by labels, are read."""


def read_axes(keywords: Mapping[str, Any]) -> tuple[dict[str, Axis], dict[str, Any]]:
    """All axes, and the keywords with its name in place of each `Axis` among `axis`."""
    given = keywords.get("axis")
    listed = given if isinstance(given, list | tuple) else [given]
    own = [each for each in listed if isinstance(each, Axis)]
    names = [each.name if isinstance(each, Axis) else each for each in listed]
    return with_user_axes(own), {**keywords, "axis": names if own else given}


def regressor_specs(regressor: Any, keywords: Mapping[str, Any]) -> list[RegressorSpec]:
    """`regressor` is a spec or an object, or a list of them, or a dict of them by label."""
    texts, objects = _listed(regressor)
    dicts = {name: value for name, value in keywords.items() if isinstance(value, Mapping)}
    params, sweeps = dicts.get("regressor_param", {}), dicts.get("regressor_sweep", {})
    as_text = {k: v for k, v in keywords.items() if v is not params and v is not sweeps}
    specs = read_regressors(as_text | {"regressor": texts})
    labels = list(dict.fromkeys(map(_label_as_given, specs)))
    resolved = []
    for spec in specs:
        label = _label_as_given(spec)
        own = _scoped(params, label, labels)
        if spec.spec == _PLACEHOLDER:
            made = object_spec(label, objects[label], spec.params | own)
            spec = replace(spec, spec=made.spec, param_texts=made.param_texts, held=made.held)
        else:
            texts_of_own = {key: _literal(key, value) for key, value in own.items()}
            spec = replace(spec, param_texts={**spec.param_texts, **texts_of_own})
        resolved += _swept(spec, _scoped(sweeps, label, labels))
    return resolved


def _listed(regressor: Any) -> tuple[list[str], dict[str, Any]]:
    """A value of `--regressor` for each, and the objects by label."""
    if isinstance(regressor, Mapping):
        entries = list(regressor.items())
    else:
        several = regressor if isinstance(regressor, list | tuple) else [regressor]
        entries = [(None, each) for each in several]
    texts, objects = [], {}
    for label, each in entries:
        if label is not None and (not isinstance(label, str) or set(label) & set(":=/")):
            raise UsageError(f"a label cannot be {label!r}. Give a text with none of : = /")
        if not isinstance(each, str):
            label = object_spec(label and label.strip(), each).label
            objects[label], each = each, _PLACEHOLDER
        texts.append(each if label is None else f"{label}={each}")
    return texts, objects


def _label_as_given(spec: RegressorSpec) -> str:
    return spec.label if spec.sweep is None else spec.sweep.of


def _scoped(values: Mapping[str, Any], label: str, labels: list[str]) -> dict[str, Any]:
    """The entries `KEY` and `LABEL.KEY` that are for this regressor; its own take precedence."""
    scopes: dict[str, dict[str, Any]] = {name: {} for name in ("", *labels)}
    for name, value in values.items():
        owner, _, key = str(name).rpartition(".")
        if owner not in scopes:
            raise unknown_name("regressor label", owner, labels)
        scopes[owner][key] = value
    return scopes[""] | scopes[label]


def _swept(spec: RegressorSpec, sweeps: Mapping[str, Any]) -> list[RegressorSpec]:
    if not sweeps:
        return [spec]
    (key, values), *others = sweeps.items()
    if others or isinstance(values, str) or not np.iterable(values) or not (values := list(values)):
        raise UsageError(f"regressor_sweep takes one parameter and a list: {{{key!r}: [1, 2]}}.")
    texts = None if spec.is_object else [_literal(key, value) for value in values]
    return spec.swept(key, values, texts)


def _literal(key: str, value: Any) -> str:
    """The text of a parameter for a regressor that is named by a spec."""
    value = value.tolist() if isinstance(value, np.generic) else value
    text = value if isinstance(value, str) and read_value(value) == value else repr(value)
    if type(read_value(text)) is not type(value):
        raise UsageError(
            f"{key}={text} is no Python literal, so it cannot go to a regressor that is named by "
            "text. Pass the regressor itself, as a class or a function."
        )
    return text
