"""Run a study, or report on what a folder has stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from topicrates.analysis.report import Report
from topicrates.experiments.errors import InputError
from topicrates.experiments.execution.cluster import dask_sweep
from topicrates.experiments.execution.memory import affordable_workers
from topicrates.experiments.execution.sweep import compute, local_sweep, missing_tasks
from topicrates.experiments.replicate.task import Outcome
from topicrates.experiments.spec.study import Study, load_study
from topicrates.experiments.storage.fingerprint import digest, module_digest
from topicrates.experiments.storage.folder import MANIFEST, check_folder, check_owner, publish
from topicrates.experiments.storage.recipes import Plan, RowKey, assemble, installed_modules, make_plan
from topicrates.experiments.storage.store import FILE_NAME, Store, open_store, read_store


def run_study(
    study: str | Path | dict[str, Any] | Study,
    out: str | Path | None = None,
    jobs: int = -1,
    progress: bool | None = None,
    *,
    scheduler: str | None = None,
    shard: tuple[int, int] = (1, 1),
    retry_failed: bool = False,
) -> Report:
    """Compute what `out` lacks, then write its tables and figures.

    Parameters
    ----------
    study : a shipped study's name, a TOML file, a dict of the same keys, or a loaded study.
    out : the folder; by default results/<the study's name>.
    jobs : workers, counted as in joblib: -1 is one for each core.
    progress : whether to show a progress bar; by default, only on a terminal.
    scheduler : the address of a Dask scheduler to run on, in place of this machine.
    shard : (I, M) computes only the I-th of M parts, counted from 1.
    retry_failed : whether to compute failed rows again, on the same corpora.

    Raises
    ------
    InputError, before any work starts, for a bad study or a folder that cannot be used.
    """
    if not 1 <= shard[0] <= shard[1]:
        raise InputError(f"a shard I/M needs I from 1 to M; got {shard[0]}/{shard[1]}")
    study = study if isinstance(study, Study) else load_study(study)
    if scheduler is None:
        backend = local_sweep(affordable_workers(study, jobs))
    else:
        backend = dask_sweep(scheduler, installed_modules(study))
    name = study.name + (f"-{shard[0]}-of-{shard[1]}" if shard[1] > 1 else "")
    folder, plan = Path("results", name) if out is None else Path(out), make_plan(study, shard)
    with open_output(folder, plan) as store:
        stored = store.outcomes(plan.recipes.values())
        if tasks := missing_tasks(study, plan, stored, retry_failed):
            stored |= compute(tasks, plan, store, backend, progress)
        return publish_report(folder, plan, stored, sum(len(task.methods) for task in tasks))


@contextmanager
def open_output(folder: Path, plan: Plan) -> Iterator[Store]:
    """The folder's store, holding `plan`, if the folder is free for this study."""
    check_folder(folder, plan.name, plan.files)
    with open_store(folder) as store:
        check_owner(folder, (store.plan() or plan).name, plan.name)
        store.save_plan(plan)
        yield store


def report_folder(folder: str | Path) -> Report:
    """Write the tables and figures of what `folder` has stored, computing nothing."""
    return publish_report(Path(folder), *read_store(Path(folder)))


def report_collection(folder: str | Path) -> list[Report]:
    """Report on each study stored in a subfolder, then write README.md and index.html about them all."""
    from topicrates.analysis.pages.overview import FILES, write_overview

    folder = Path(folder)
    reports = [report_folder(store.parent) for store in folder.glob(f"*/{FILE_NAME}")]
    if not reports:
        raise InputError(f"{folder} has no stored results ({FILE_NAME}); run a study first")
    reports.sort(key=lambda report: (report.outputs.order, report.folder))
    parts = [(report.folder.name, (report.folder / MANIFEST).read_text("utf-8")) for report in reports]
    source = digest([parts, module_digest("topicrates.analysis.pages.overview")])
    publish(folder, "several studies", FILES, source, partial(write_overview, reports))
    return reports


def publish_report(folder: Path, plan: Plan, stored: dict[RowKey, Outcome], n_computed: int = 0) -> Report:
    report = Report(folder, assemble(plan, stored), plan.outputs, n_computed)
    rows = report.results.runs[["status", "seconds"]].to_numpy().tolist()  # recomputing changes the time
    source = digest(
        [plan.model_dump_json(exclude={"folder"}), rows, module_digest("topicrates.analysis.report")]
    )
    publish(folder, plan.name, plan.files, source, report.write)
    return report
