"""A copy of the code at a git ref, for `--erbench-against`. The user's repository is only read."""

from __future__ import annotations

import filecmp
import itertools
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from ..errors import UsageError, did_you_mean
from ..gate import earlier_label
from ..options import Settings
from ..results.results import Results
from ..running.loaders.checkout import INSTALL_FOLDERS
from ..running.specs import RegressorSpec
from ..running.used_files import installed_from

_SUBMODULE = "160000"
_MOST_COPIED_FILES, _MOST_COPIED_BYTES = 2000, 100 * 2**20
_MACHINE_CODE = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
# Nothing says which files a build was made from, so any but these may be among them.
_NO_BUILD_SOURCE = re.compile(
    r"(?!.*(?:setup\.py|CMakeLists\.txt)$)(?:(?:.*/)?(?:\.\w.*|[A-Z]+|pyproject\.toml|pytest\.toml)"
    r"|.*\.(?:py[ic]?|ipynb|md|rst|txt|html|pdf|png|jpg|svg|cff|csv|json|ya?ml|ini|cfg|lock))"
)


class EarlierCode:
    def __init__(self, ref: str, directory: Path) -> None:
        """`directory` is the one from which regressors are imported."""
        self.ref, self._directory = ref, directory
        self.root = _work_tree(directory)
        self.commit = _commit(self.root, ref)
        self.ahead = int(_git(self.root, "rev-list", "--count", f"HEAD..{self.commit}"))
        self._names: list[str] = []
        self._borrowed: list[Path] = []
        with ExitStack() as cleanup:
            home = tempfile.TemporaryDirectory(
                prefix="erbench-against-", ignore_cleanup_errors=True
            )
            self._home = Path(cleanup.enter_context(home)).resolve()
            self._close_when_terminated(cleanup)
            # Code may find its own files through the name of its folder.
            self.copy = self._home / "tree" / self.root.name
            self._export(self.root, self.commit, self.copy)
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def with_old_sides(self, settings: Settings, at_ref: list[RegressorSpec]) -> Settings:
        """Regressors pair by label. One that the ref does not name is set up as it is now."""
        old = {spec.label: spec for spec in at_ref}
        if len(old) == len(settings.regressors) == 1:  # these pair whatever their labels
            old = {settings.regressors[0].label: at_ref[0]}
        earlier = (
            replace(
                old.get(spec.label, spec),
                label=earlier_label(spec.label, self.ref),
                sweep=None,
                checkout=(self.root, self.copy),
            )
            for spec in settings.regressors
        )
        return replace(settings, regressors=(*settings.regressors, *earlier))

    def check_apart(self, run: Results) -> None:
        """Before any fit, refuse to compare code with itself, since that could never fail."""
        for spec, is_same_set_up, old_files in self._sides(run):
            refusal = f"--erbench-against would compare {spec.label} with itself"
            # A program has used nothing yet but the files that it names.
            if (
                is_same_set_up
                and not spec.is_program
                and not any(map(self._is_committed, old_files))
            ):
                raise UsageError(
                    f"{refusal}, as it loads no code from the repository {self.root}. Install the "
                    "method from there with `pip install -e .`, or gate with "
                    "--erbench-baseline=FILE."
                )
            if shared := self._shared(old_files, is_same_set_up=False):
                raise UsageError(
                    f"{refusal}: {shared[0]} has changed since {self.ref}, but both sides would "
                    "use the new one, or one copy or build of it. Find files relative to your "
                    "module, and install with `pip install -e .`. Gate compiled code with "
                    "--erbench-baseline=FILE."
                )

    def shared_files(self, results: Results) -> dict[str, list[str]]:
        return {
            spec.label: shared
            for spec, is_same_set_up, old_files in self._sides(results)
            if (shared := self._shared(old_files, is_same_set_up))
        }

    def _sides(self, results: Results) -> Iterator[tuple[RegressorSpec, bool, set[Path]]]:
        """Each regressor, whether its old side is set up alike, and the files that side used."""
        for spec in results.settings.regressors:
            if old := results.spec_of(earlier_label(spec.label, self.ref)):
                folder = old.project_folder(self._directory)
                names = results.environment.files.get(old.label, ())
                yield spec, not spec.changes(old), {(folder / name).resolve() for name in names}

    def _shared(self, used: set[Path], is_same_set_up: bool) -> list[str]:
        """The files that the change touches, and that the old side used as they are now.

        It may have used one itself, an installed copy of it, or a build of it.
        """
        apart = {self.root / f.relative_to(self.copy) for f in used if self._is_committed(f)}
        if not apart and is_same_set_up:  # whatever it ran, the ref had no part in it
            return sorted(self._touched())
        common = [f for f in used if not self._is_committed(f) and self._is_from_repository(f)]
        has_build = any(map(_is_machine_code, common))
        return sorted(
            name
            for name in (self._touched() if common else ())
            if any(_is_version_of(self.root / name, file) for file in common)
            or (
                has_build and self.root / name not in apart and not _NO_BUILD_SOURCE.fullmatch(name)
            )
        )

    def _is_committed(self, file: Path) -> bool:
        return file.is_relative_to(self.copy) and not any(map(file.is_relative_to, self._borrowed))

    def _is_from_repository(self, file: Path) -> bool:
        origin = installed_from(str(file)) or file
        return origin.is_relative_to(self.root) or origin.is_relative_to(self.copy)

    def _touched(self) -> Iterator[str]:
        """`git diff` would write to the repository's index."""
        now = _git(self.root, "ls-files", "-z")
        for name in {*filter(None, now.split("\0")), *self._names}:
            old, new = self.copy / name, self.root / name
            is_added_or_gone = old.is_file() != new.is_file()
            if is_added_or_gone or (new.is_file() and not filecmp.cmp(old, new, shallow=False)):
                yield name

    def _close_when_terminated(self, cleanup: ExitStack) -> None:
        def end(number: int, _: object) -> None:
            shutil.rmtree(self._home, ignore_errors=True)
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

        if threading.current_thread() is threading.main_thread():
            for number in signal.Signals:
                if (
                    number.name in ("SIGTERM", "SIGHUP")
                    and signal.getsignal(number) == signal.SIG_DFL
                ):
                    cleanup.callback(signal.signal, number, signal.signal(number, end))

    def _export(self, repository: Path, commit: str, target: Path) -> None:
        """Through an index of our own. `git archive` would leave out what is export-ignored."""
        index = {"GIT_INDEX_FILE": str(self._home / "index")}
        target.mkdir(parents=True, exist_ok=True)
        _git(repository, "-c", "core.splitIndex=false", "read-tree", commit, **index)
        # With the copy as its work tree, git follows that commit's filters, such as LFS.
        _git(repository, f"--work-tree={target}", "checkout-index", "--all", "--force", **index)
        for entry in filter(None, _git(repository, "ls-tree", "-rz", commit).split("\0")):
            facts, _, path = entry.partition("\t")
            self._names.append((target / path).relative_to(self.copy).as_posix())
            if entry.startswith(_SUBMODULE) and (repository / path / ".git").exists():
                self._export(repository / path, facts.split()[2], target / path)
        ignored = _git(repository, "ls-files", "-zoi", "--exclude-standard", "--directory")
        for name in filter(None, ignored.split("\0")):
            self._borrow(repository / name, target / name)

    def _borrow(self, source: Path, target: Path) -> None:
        """No commit has what git ignores, such as weights or a build, so both sides get the same.

        A copy keeps the two sides' caches apart. Only what is large is linked.
        """
        if source.name == "__pycache__" or self._home.is_relative_to(source):
            return
        with suppress(OSError):  # the old side then faults, which the gate sees
            if source.is_dir() and target.is_dir():
                for each in source.iterdir():
                    self._borrow(each, target / each.name)
            elif not os.path.lexists(target):
                self._borrowed.append(target)
                target.parent.mkdir(parents=True, exist_ok=True)
                if _is_large(source):
                    target.symlink_to(source, source.is_dir())
                elif source.is_dir():
                    shutil.copytree(source, target, symlinks=True)
                else:
                    shutil.copy2(source, target)


def _is_large(path: Path) -> bool:
    found = [path, *itertools.islice(path.rglob("*"), _MOST_COPIED_FILES)]
    size = sum(each.lstat().st_size for each in found)
    return len(found) > _MOST_COPIED_FILES or size > _MOST_COPIED_BYTES


def _is_machine_code(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as contents:
        return file.suffix == ".jar" or contents.read(4).startswith(_MACHINE_CODE)
    return False


def _is_version_of(source: Path, file: Path) -> bool:
    """Whether the file is the source, or that module as it was installed or compiled."""
    is_same_kind = file.suffix == source.suffix or (
        source.suffix == ".py" and _is_machine_code(file)
    )
    is_same_place = file.parent.name in (source.parent.name, *INSTALL_FOLDERS)
    return is_same_place and file.name.split(".")[0] == source.name.split(".")[0] and is_same_kind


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
