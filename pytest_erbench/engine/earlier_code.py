"""A copy of the code at a git ref, for `--erbench-against`. The user's repository is only read."""

from __future__ import annotations

import filecmp
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from importlib import metadata
from pathlib import Path, PurePath
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ..errors import UsageError, did_you_mean
from ..running.child.checkout import is_installed

_SUBMODULE = "160000"
_COMPILED = (".c", ".cc", ".cpp", ".cu", ".f", ".f90", ".h", ".hpp", ".pyx", ".rs")


class EarlierCode:
    def __init__(self, ref: str, directory: Path) -> None:
        self.ref = ref
        self.root = _work_tree(directory)
        self.commit = _commit(self.root, ref)
        self._home = tempfile.TemporaryDirectory(prefix="erbench-against-")
        # Code may find its own files through the name of its folder.
        self.copy = Path(self._home.name).resolve() / "tree" / self.root.name
        try:
            self._export(self.root, self.commit, self.copy)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._home.cleanup()

    def check_apart(
        self, label: str, old_files: Collection[str], new_files: Collection[str]
    ) -> None:
        """Refuse to compare code with itself, since such a gate could never fail."""
        old, new = ({Path(file).resolve() for file in files} for files in (old_files, new_files))
        if not old:
            raise UsageError(
                f"--erbench-against cannot see which files {label} loads, so it cannot tell the "
                "two sides apart. It needs workers on this machine, and a regressor whose code is "
                "in the repository. Otherwise gate with --erbench-baseline=FILE."
            )
        refusal = f"--erbench-against would compare {label} with itself"
        if leaked := sorted(file for file in old if self._is_in_work_tree(file)):
            raise UsageError(
                f"{refusal}: the side of {self.ref} loads {leaked[0]} from the work tree. Import "
                "that module by its name, and do not load it by a full path."
            )
        if not any(file.is_relative_to(self.copy) for file in old):
            shared = f"both sides load {min(old & new)}" if old & new else f"it loads {min(old)}"
            raise UsageError(
                f"{refusal}, as it loads no code from the repository {self.root}: {shared}. "
                "Install the method from that repository with `pip install -e .`, or gate with "
                "--erbench-baseline=FILE."
            )
        own = (file.relative_to(self.copy) for file in old if file.is_relative_to(self.copy))
        loaded = {part.removesuffix(".py") for file in own for part in file.parts}
        for name, files, is_editable in self._installed_from_here():
            modules = {file.parts[0].removesuffix(".py") for file in files}
            if not (is_editable or modules & loaded):
                raise UsageError(
                    f"{refusal}: {name} was installed from {self.root} as a copy, which both "
                    "sides would load. Install it with `pip install -e .` instead."
                )
            if any(file.suffix == ".so" for file in files) and (source := self._changed_source()):
                raise UsageError(
                    f"{refusal}: {source} has changed since {self.ref}, but both sides would load "
                    f"the one build of {name}. Gate compiled code with --erbench-baseline=FILE."
                )

    def _is_in_work_tree(self, file: Path) -> bool:
        """An environment inside the work tree holds libraries, which both sides rightly share."""
        is_apart = is_installed(str(file)) or file.is_relative_to(self.copy)
        return file.is_relative_to(self.root) and not is_apart

    def _installed_from_here(self) -> Iterator[tuple[str, Sequence[PurePath], bool]]:
        """Each distribution built from this repository: name, files, and whether it is editable."""
        for each in metadata.distributions():
            origin = json.loads(each.read_text("direct_url.json") or "{}")
            folder = Path(url2pathname(urlsplit(origin.get("url", "")).path))
            if "dir_info" in origin and folder.resolve().is_relative_to(self.root):
                yield each.name, each.files or (), bool(origin["dir_info"].get("editable"))

    def _changed_source(self) -> Path | None:
        """A file that a build compiles, and that is not as it was."""
        for old in self.copy.rglob("*"):
            name = old.relative_to(self.copy)
            if old.suffix.lower() in _COMPILED and old.is_file():
                now = self.root / name
                if not (now.is_file() and filecmp.cmp(old, now, shallow=False)):
                    return name
        return None

    def _export(self, repository: Path, commit: str, target: Path) -> None:
        """Through an index of our own. `git archive` would leave out what is export-ignored."""
        index = {"GIT_INDEX_FILE": str(Path(self._home.name) / "index")}
        target.mkdir(parents=True, exist_ok=True)
        _git(repository, "-c", "core.splitIndex=false", "read-tree", commit, **index)
        _git(repository, "checkout-index", "--all", "--force", f"--prefix={target}/", **index)
        for entry in _git(repository, "ls-tree", "-rz", commit).split("\0"):
            if entry.startswith(_SUBMODULE):
                facts, _, path = entry.partition("\t")
                if (repository / path / ".git").exists():
                    self._export(repository / path, facts.split()[2], target / path)


def _work_tree(directory: Path) -> Path:
    try:
        return Path(_git(directory, "rev-parse", "--show-toplevel")).resolve()
    except UsageError as error:
        raise UsageError(
            f"--erbench-against needs the method's git repository, but {error} Run it there, or "
            "gate with --erbench-baseline=FILE."
        ) from None


def _commit(root: Path, ref: str) -> str:
    """A CI job often has a branch only as `origin/NAME`."""
    if not ref:
        raise UsageError("--erbench-against is empty. Name a branch, a tag or a commit.")
    for name in (ref, f"origin/{ref}"):
        try:
            return _git(root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except UsageError:
            continue
    if _git(root, "rev-parse", "--is-shallow-repository") == "true":
        raise UsageError(
            f"this clone is shallow, and does not have {ref}. Fetch it with `{_fetch(ref)}`, or "
            "give actions/checkout `fetch-depth: 0`."
        )
    known = _git(root, "for-each-ref", "--format=%(refname:short)").splitlines()
    raise UsageError(
        f"the repository {root} has no commit {ref!r}.{did_you_mean(ref, known)} Name a branch, "
        f"a tag or a commit; one that is only on the remote needs `{_fetch(ref, '')}`."
    )


def _fetch(ref: str, depth: str = " --depth=1") -> str:
    if re.search(r"[~^]", ref):
        return "git fetch --unshallow" if depth else "git fetch"
    name = ref.removeprefix("origin/")
    if re.fullmatch(r"[0-9a-f]{40}", name):
        return f"git fetch{depth} origin {name}"
    return f"git fetch{depth} origin {name}:refs/remotes/origin/{name}"


def _git(directory: Path, *arguments: str, **variables: str) -> str:
    # A git hook that runs the gate sets these for its own repository, and not for a submodule.
    inherited = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    command = ["git", "-C", str(directory), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, env=inherited | variables)
    except OSError as error:
        raise UsageError(f"git cannot be run: {error.strerror}.") from error
    if done.returncode:
        raise UsageError(f"git says: {os.fsdecode(done.stderr).strip().rstrip('.')}.")
    return os.fsdecode(done.stdout).removesuffix("\n")
