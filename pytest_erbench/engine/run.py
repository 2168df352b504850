"""One run, from its settings to its results. The plugin and `pytest_erbench.run` both drive it."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ..errors import UsageError
from ..gate import with_verdict
from ..options import RunOptions, Settings, options_of
from ..problems.conditions import Axis
from ..progress import Progress
from ..results.environment import Environment
from ..results.record import Record, Status
from ..results.results import Results
from ..results.writing import check_writable
from ..running.specs import RegressorSpec
from ..text import duration
from .earlier_code import EarlierCode
from .gating import baseline_to_write, check_gate_options, gated_plan, read_gate
from .grading import unanswered
from .machine import Speedometer
from .node_ids import Pasted
from .plan import Job, make_plan
from .reference import outside_reference
from .resuming import is_mostly_done, resume, with_files_gathered
from .saving import Journal

TRIES_AFTER_LOSS = 2
"""How often a job is given out again when its worker is lost."""
_LOOK_AHEAD = 200
"""Within a budget, only this many jobs are named at a time, since each record may change them."""


class Run:
    """Knows which jobs are wanted and what became of them. It fits nothing itself.

    A front end calls `claim`, `prepare` and `begin`, has a `Harness` run the `next_jobs`,
    passes each record to `add`, and ends with `finish`, `save` and `close`.
    """

    def __init__(
        self,
        settings: Settings,
        options: RunOptions,
        axes: Mapping[str, Axis],
        directory: Path,
        pasted: Sequence[Pasted] = (),
        regressor_folder: Path | None = None,
        earlier_regressors: Callable[[EarlierCode], list[RegressorSpec]] = lambda _: [],
    ) -> None:
        """`earlier_regressors` are those of a git ref's ini file."""
        _check_files(options)
        plan = make_plan(settings, axes, directory, pasted)
        problems = ((job.case.id, job.case.fingerprint) for job in plan.jobs.values())
        if settings.reference and (case := outside_reference(problems)):
            raise UsageError(f"the reference has no {case}. Run it without --erbench-reference.")
        check_gate_options(settings, plan, options)
        self.gate = read_gate(settings, options)
        self.plan, self.spending = gated_plan(self.gate, settings, plan, axes)
        self.baseline_file = baseline_to_write(options)
        self._folder = regressor_folder or directory
        self._earlier_code = None
        if settings.against is not None:
            self._earlier_code = code = EarlierCode(settings.against, self._folder)
            settings = code.with_old_sides(settings, earlier_regressors(code))
        self.settings, self.options, self.axes = settings, options, axes
        self.results = Results(settings=self.settings, records=[], planned=self.plan.planned)
        """Until the run is finished, this holds only the records that were resumed."""
        self.records: dict[str, Record] = {}
        self.wanted: dict[str, Job] = dict(self.plan.jobs)
        """The selected jobs, in the order to run them. A gate within a budget picks among them."""
        self.journal = None if options.json is None else Journal(options.json)
        self.progress = Progress("case")
        self._recovered: Counter[bool] = Counter()
        self._losses: Counter[str] = Counter()
        self._speedometer: Speedometer | None = None
        self._ran_its_course = False

    def claim(self) -> None:
        """Call it before loading a regressor: if that fails, older results must not pass."""
        if self.journal is not None:
            self.journal.claim()

    def prepare(self, machine: Environment, notify: Callable[[str], None], fits_here: bool) -> None:
        """Describe the run, and resume if asked to. `machine` is from `describe_machine`."""
        code = self._earlier_code
        self.results = replace(self.results, environment=machine).with_environment(
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            against=None if code is None else code.commit,
            against_ahead=0 if code is None else code.ahead,
            suites={suite.name: suite.spec for suite in self.plan.suites},
            coverage=self.plan.coverage,
            left_out=[warning for suite in self.plan.suites for warning in suite.warnings],
        )
        if code is not None:
            code.check_apart(self.results)
        force = self.options.force_resume
        if self.journal and (self.options.resume or force) and (source := self.journal.latest()):
            self.results = resume(
                source, self.results, self.plan.jobs, self.axes, self._folder, force, notify
            )
            self.records = {record.id: record for record in self.results.records}
        if fits_here and machine.speed and self._makes_most_fits:
            self._speedometer = Speedometer(machine.speed)

    @property
    def _makes_most_fits(self) -> bool:
        return not is_mostly_done(self.results.records, self.plan.jobs)

    def note_workers(self, count: int | None) -> None:
        """A cluster grows and shrinks. The results state its largest size."""
        if self._makes_most_fits and (count or 0) > (self.results.environment.workers or 0):
            self.results = self.results.with_environment(workers=count)

    def begin(self) -> None:
        """Call it just before the first fit."""
        if self.baseline_file is not None:
            cases = [job.case.id for job in self.wanted.values()]
            self.baseline_file.check_cases(self.settings, cases, len(cases) < len(self.plan.jobs))
        if self.journal is not None:
            self.journal.open(self.results)
        if self.spending is not None:
            for record in self.results.records:
                self.spending.add(record)
        done = [self.records[name] for name in self.wanted if name in self.records]
        self._recovered.update(record.recovered for record in done if record.counts)
        self.progress = Progress("fit" if self.spending else "case", done=len(done))
        self._describe_progress()

    def _describe_progress(self) -> None:
        if self.spending is not None:  # it decides as it goes how many cases there will be
            left, most = self.spending.seconds_left, f"at most {self.spending.budget.text}"
            self.progress.note = most if left is None else f"{duration(max(left, 0))} left"
            return
        self.progress.total = len(self.wanted)
        if counted := self._recovered.total():
            self.progress.note = f"{self._recovered[True] / counted:.0%} recovered so far"

    def next_jobs(self, under_way: Collection[str] = ()) -> list[Job]:
        """The jobs to start, in order. Within a budget, ask again after each record."""
        if self.spending is None:
            names = (name for name in self.wanted if name not in self.records)
            return [self.wanted[name] for name in names if name not in under_way]
        fits = self.spending.next_fits([_key(self.plan.jobs[name]) for name in under_way])
        return [Job(case, label) for label, case in itertools.islice(fits, _LOOK_AHEAD)]

    def select(self, ids: Iterable[str]) -> None:
        """Leave out all jobs but these, as `-k` does."""
        chosen = set(ids)
        self.wanted = {name: job for name, job in self.wanted.items() if name in chosen}
        self._tell_selection()

    def skip(self, name: str) -> None:
        self.wanted.pop(name, None)
        self._tell_selection()
        self._describe_progress()

    def _tell_selection(self) -> None:
        if self.spending is not None:
            self.spending.keep_only(set(map(_key, self.wanted.values())))

    def add(self, record: Record) -> bool:
        """Returns whether the next jobs may have changed."""
        if record.id in self.records:
            return False
        self.records[record.id] = record
        if self._speedometer is not None:
            self._speedometer.read_if_due()
        if self.journal is not None:
            self.journal.append(record.to_line())
        if self.spending is not None:
            self.spending.add(record)
        self._recovered[record.recovered] += record.counts
        self.progress.advance()
        self._describe_progress()
        return self.spending is not None

    def lose(self, job: Job, cause: str) -> Record | None:
        """The job's worker was lost. Returns None to have it fitted again, or else its record."""
        self._losses[job.id] += 1
        if self._losses[job.id] <= TRIES_AFTER_LOSS:
            return None
        # Only in-process can a regressor take its worker with it.
        status: Status = "crash" if self.settings.in_process else "ungraded"
        return unanswered(job, self.settings, self.axes, status, cause)

    def finish(self, is_fair_sample: bool = True) -> None:
        """Settle the results and apply the gate, once the last record has been added."""
        records = [self.records[name] for name in sorted(self.records)]
        is_graded = all(record.status != "ungraded" for record in records)
        is_done = self.spending.is_finished if self.spending else not self.next_jobs()
        complete = self._ran_its_course = bool(records) and is_done and is_graded and is_fair_sample
        results = with_files_gathered(replace(self.results, records=records, complete=complete))
        if (code := self._earlier_code) is not None:
            results = results.with_environment(shared_files=code.shared_files(results))
        if self._speedometer is not None:
            results = results.with_environment(speed=self._speedometer.speed)
        self.results = results
        if self.gate is not None:
            self.results = with_verdict(results, self.gate.decide(results, self.spending))
        if self.spending is not None:  # Nothing may take the chosen cases for a whole run.
            self.results = replace(self.results, complete=False)

    @property
    def expects_misses(self) -> bool:
        """Whether a miss leaves the run green: a gate decides, or the run only reports."""
        options = self.options
        only_reports = (
            options.min_recovery == 0 or options.writes_baseline or self.settings.reference
        )
        return self.gate is not None or only_reports

    @property
    def is_subset(self) -> bool:
        return self.spending is not None or len(self.records) < len(self.plan.jobs)

    def save(self) -> list[str]:
        """Write the results file. Returns a line for each file touched."""
        if self.journal is None:
            return []
        self.journal.save(self.results, self._ran_its_course)
        return self.journal.notes

    def close(self) -> None:
        if self.journal is not None:
            self.journal.close()
        if self._earlier_code is not None:
            self._earlier_code.close()


def _key(job: Job) -> tuple[str, str]:
    return job.regressor, job.case.id


def _check_files(options: RunOptions) -> None:
    """Fail before the run if a file cannot be written, or would overwrite another."""
    if (options.resume or options.force_resume) and options.json is None:
        raise UsageError("--erbench-resume needs the file to resume: add --erbench-json=FILE.")
    uses: dict[Path, str] = {}
    for option in options_of(RunOptions):
        path = getattr(options, option.field)
        if not isinstance(path, Path):
            continue
        if option.field != "baseline":
            check_writable(path)
        if (other := uses.setdefault(path.resolve(), option.flag)) != option.flag:
            raise UsageError(
                f"{option.flag} would overwrite {path}, the file of {other}. "
                f"Name another file, or leave out {other}."
            )
