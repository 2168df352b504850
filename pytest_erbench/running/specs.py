"""The `--regressor`, `--regressor-param` and `--regressor-python` options, as data."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import UsageError, unknown_name
from .child.command import split_command
from .child.parameters import read_value
from .child.project import installed_regressors
from .child.regressors import SPEC_FORMS, resolve_name
from .redaction import HIDDEN, is_secret, redact, secrets_in

_LABELLED = re.compile(r"(?P<label>[^:=/]*)=(?P<rest>.*)", re.DOTALL)
_DOTTED_NAME = r"[^\W\d]\w*(?:\.[^\W\d]\w*)*"
_OBJECT = re.compile(rf"(?:[\w-]+(?:\.[\w-]+)*|.+\.py):{_DOTTED_NAME}")


@dataclass(frozen=True, repr=False)
class RegressorSpec:
    """One regressor of a run. Parameters stay as typed, since JSON cannot hold every literal."""

    label: str
    spec: str
    param_texts: Mapping[str, str] = field(default_factory=dict, hash=False)
    python: str | None = None
    registered: Mapping[str, str] = field(default_factory=dict, hash=False)  # by a conftest hook

    @property
    def params(self) -> dict[str, Any]:
        return {key: read_value(text) for key, text in self.param_texts.items()}

    def secrets(self) -> list[str]:
        """The values that must not be shown or stored."""
        texts = [
            self.spec,
            self.python or "",
            *self.param_texts.values(),
            *self.registered.values(),
        ]
        named = [str(value) for key, value in self.params.items() if _hides(key, value)]
        return named + [secret for text in texts for secret in secrets_in(text)]

    def to_json(self, *, with_secrets: bool = False) -> dict[str, Any]:
        """Plain data. Ask for the secrets only to hand the spec to a process that will run it."""
        shown = self if with_secrets else self._redacted()
        data = {
            "label": shown.label,
            "spec": shown.spec,
            "params": dict(shown.param_texts),
            "python": shown.python,
        }
        return {**data, "registered": dict(shown.registered)} if shown.registered else data

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> RegressorSpec:
        return cls(
            data["label"],
            data["spec"],
            dict(data.get("params", {})),
            data.get("python"),
            dict(data.get("registered", {})),
        )

    def arguments(self) -> list[str]:
        """The options that give this regressor again, with `***` for each secret."""
        shown = self._redacted()
        label = "" if self.label == shown.spec else f"{self.label}="
        flags = [f"--regressor={label}{shown.spec}"]
        flags += [
            f"--regressor-param={self.label + '.' if label else ''}{key}={text}"
            for key, text in shown.param_texts.items()
        ]
        return [*flags, f"--regressor-python={label}{shown.python}"] if shown.python else flags

    def __repr__(self) -> str:
        return f"RegressorSpec({self.to_json()})"

    def _redacted(self) -> RegressorSpec:
        return replace(
            self,
            spec=redact(self.spec),
            param_texts={
                key: HIDDEN if _hides(key, read_value(text)) else redact(text)
                for key, text in self.param_texts.items()
            },
            python=self.python and redact(self.python),
            registered={name: redact(spec) for name, spec in self.registered.items()},
        )


def _hides(key: str, value: Any) -> bool:
    return is_secret(key) and value not in (None, True, False, "")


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
) -> list[RegressorSpec]:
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
    values = [_split_param(text, labels) for text in params]
    commands = dict(_split_python(text.strip(), labels) for text in pythons)
    return [
        RegressorSpec(
            label,
            spec,
            {key: text for scope in (None, label) for owner, key, text in values if owner == scope},
            commands.get(label, commands.get(None)),
            extra,
        )
        for label, spec in by_label.items()
    ]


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


def _split_param(text: str, labels: Sequence[str]) -> tuple[str | None, str, str]:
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
            f"cannot read --regressor-param={redact(text)}. Write [LABEL.]KEY=VALUE, "
            "where KEY is the name of a parameter."
        )
    if is_secret(key) and value == HIDDEN:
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
