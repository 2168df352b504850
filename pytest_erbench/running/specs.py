"""One regressor of a run, as data that can be stored, shown and sent to a worker."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from .loaders.shapes import read_value
from .objects import HeldObject
from .secrets import HIDDEN, hidden_digest, hides_value, looks_secret, redact, secrets_in

OBJECT_PREFIX = "object:"


class Sweep(NamedTuple):
    of: str
    """The label of the regressor that is swept."""
    key: str
    value: str
    """As it was typed."""


@dataclass(frozen=True, repr=False)
class RegressorSpec:
    """Parameters stay as typed, since JSON cannot hold every literal."""

    label: str
    spec: str
    param_texts: Mapping[str, str] = field(default_factory=dict, hash=False)
    python: str | None = None
    registered: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The names that a conftest hook adds."""
    dialect: str | None = None
    sweep: Sweep | None = None
    checkout: tuple[Path, Path] | None = None
    """A work tree, and the copy of it from which the regressor's code is loaded in its place."""
    held: HeldObject | None = field(default=None, compare=False)
    """The regressor and its parameters, if they were given as objects. It is never stored."""
    stored_digests: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What a results file keeps of the values that it hides."""

    @property
    def params(self) -> dict[str, Any]:
        return {key: read_value(text) for key, text in self.param_texts.items()}

    @property
    def is_object(self) -> bool:
        """Whether it was given as an object, which no option can name."""
        return self.spec.startswith(OBJECT_PREFIX)

    @property
    def is_program(self) -> bool:
        return self.registered.get(self.spec, self.spec).startswith("cmd:")

    def project_folder(self, directory: Path) -> Path:
        """Where its files are found, if the user's are in `directory`."""
        if self.checkout is None:
            return directory
        return Path(self.checkout[1], directory.resolve().relative_to(self.checkout[0]))

    def secrets(self) -> list[str]:
        """The values that must not be shown or stored."""
        texts = [self.spec, self.python or "", *self.param_texts.values()]
        texts += self.registered.values()
        hidden = [value for key, value in self.params.items() if hides_value(key, value)]
        named = [
            str(v) for each in hidden for v in (each if type(each) in (list, tuple) else [each])
        ]
        return named + [secret for text in texts for secret in secrets_in(text)]

    def changes(self, other: RegressorSpec) -> dict[str, tuple[str | None, str | None]]:
        """For each part that differs, its text here and in the other spec, with secrets hidden.

        The parts are `spec`, `python`, `dialect` and `parameter KEY`. A value that is hidden with
        no digest, as a credential is, matches any other.
        """
        ours, theirs = self._parts(), other._parts()
        our_digests, their_digests = self._digests(), other._digests()
        found = {}
        for name in {**ours, **theirs}:
            one, two = ours.get(name), theirs.get(name)
            if one == two:
                first, second = our_digests.get(name), their_digests.get(name)
                if first and second and first != second:
                    one, two = f"{one} (digest {first})", f"{two} (digest {second})"
            elif one and two and HIDDEN in (one, two) and looks_secret(name.split()[-1]):
                continue
            if one != two:
                found[name] = one, two
        return found

    def to_json(self) -> dict[str, Any]:
        """Plain data, with no secret and no object."""
        shown = self._redacted()
        optional: dict[str, Any] = {
            "registered": dict(shown.registered),
            "dialect": self.dialect,
            "sweep": self.sweep and self.sweep._asdict(),
            "digests": self._digests(),
        }
        return {
            "label": shown.label,
            "spec": shown.spec,
            "params": dict(shown.param_texts),
            "python": shown.python,
            **{name: value for name, value in optional.items() if value},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> RegressorSpec:
        return cls(
            data["label"],
            data["spec"],
            dict(data.get("params", {})),
            data.get("python"),
            dict(data.get("registered", {})),
            data.get("dialect"),
            Sweep(**data["sweep"]) if data.get("sweep") else None,
            stored_digests=dict(data.get("digests", {})),
        )

    def arguments(self, scoped: bool = False) -> list[str]:
        """The options that give this regressor again, with `***` for each secret.

        If `scoped`, each option names the label, so that it leaves other regressors alone.
        """
        shown, sweep = self._redacted(), self.sweep
        label = self.label if sweep is None else sweep.of
        spec = shown.spec.removeprefix(OBJECT_PREFIX)
        has_label = label not in (spec, shown.spec)
        dotted, named = (f"{label}.", f"{label}=") if has_label or scoped else ("", "")
        flags = [f"--regressor={label}={spec}" if has_label else f"--regressor={spec}"]
        for key, text in shown.param_texts.items():
            if sweep is not None and key == sweep.key:
                flags.append(f"--regressor-sweep={dotted}{key}={sweep.value}")
            else:
                flags.append(f"--regressor-param={dotted}{key}={text}")
        for option, value in (("python", shown.python), ("dialect", self.dialect)):
            if value:
                flags.append(f"--regressor-{option}={named}{value}")
        return flags

    def __repr__(self) -> str:
        return f"RegressorSpec({self.to_json()})"

    def _redacted(self) -> RegressorSpec:
        return replace(
            self,
            spec=redact(self.spec),
            param_texts={
                key: HIDDEN if hides_value(key, read_value(text)) else redact(text)
                for key, text in self.param_texts.items()
            },
            python=self.python and redact(self.python),
            registered={name: redact(spec) for name, spec in self.registered.items()},
        )

    def _parts(self) -> dict[str, str | None]:
        shown = self._redacted()
        return {
            "spec": shown.registered.get(shown.spec, shown.spec),
            "python": shown.python,
            "dialect": self.dialect,
            **{f"parameter {key}": text for key, text in shown.param_texts.items()},
        }

    def _digests(self) -> dict[str, str]:
        texts = {"spec": self.registered.get(self.spec, self.spec), "python": self.python or ""}
        for key, value in self.params.items():
            if hides_value(key, value):
                texts[f"parameter {key}"] = f"{key}={shlex.quote(str(value))}"
            else:
                texts[f"parameter {key}"] = self.param_texts[key]
        fresh = {name: digest for name, text in texts.items() if (digest := hidden_digest(text))}
        return {**fresh, **self.stored_digests}
