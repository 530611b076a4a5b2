"""Run a study, or report on what a folder has stored."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from topicrates.analysis.report import Report
from topicrates.experiments.errors import InputError
from topicrates.experiments.execution.cluster import dask_sweep
from topicrates.experiments.execution.memory import affordable_workers
from topicrates.experiments.execution.sweep import compute, local_sweep, missing_tasks
from topicrates.experiments.provenance.digests import digest, drawing_digest
from topicrates.experiments.provenance.inputs import current_digest
from topicrates.experiments.spec.study import Study, load_study
from topicrates.experiments.storage.assembly import assemble
from topicrates.experiments.storage.current import (
    current_rows,
    disagreements,
    set_aside,
    stored_rows,
    with_outdated,
)
from topicrates.experiments.storage.folder import (
    MANIFEST,
    Owner,
    check_folder,
    check_name,
    claim_folder,
    publish,
)
from topicrates.experiments.storage.locks import REFUSE_SECONDS, WAIT_SECONDS, locked
from topicrates.experiments.storage.recipes import Plan, RowKey, make_plan
from topicrates.experiments.storage.store import FILE_NAME, Row, Store, existing_store, no_results

RUN_LOCK, REPORT_LOCK = f"{FILE_NAME}.run-lock", f"{FILE_NAME}.report-lock"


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
    name = study.name + (f"-{shard[0]}-of-{shard[1]}" if shard[1] > 1 else "")
    folder, plan = Path("results", name) if out is None else Path(out), make_plan(study, shard)
    if scheduler is None:
        backend = local_sweep(affordable_workers(study, jobs), study.folder, plan.code)
    else:
        backend = dask_sweep(scheduler, study.folder, plan.code)
    with open_output(folder, plan) as store:
        plan, stored = adopt(plan, store)
        if tasks := missing_tasks(study, plan, stored, retry_failed):
            compute(tasks, plan, store, backend, progress)
            stored = stored_rows(plan, store)
            if disagreements(stored.values()):  # a file was edited during the run
                plan, stored = adopt(plan, store)
        with locked(folder / REPORT_LOCK, WAIT_SECONDS):
            return publish_report(plan, store, stored, sum(len(task.methods) for task in tasks))


@contextmanager
def open_output(folder: Path, plan: Plan) -> Iterator[Store]:
    """The folder's store, if the folder is free for this study. No other run can use it meanwhile."""
    owner = Owner(plan.name, plan.origin)
    check_folder(folder, owner, plan.files)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder / RUN_LOCK, REFUSE_SECONDS):
        store = Store(folder)
        check_name(folder, (store.plan() or plan).name, plan.name)
        with locked(folder / REPORT_LOCK, WAIT_SECONDS):
            claim_folder(folder, owner, plan.files)
        yield store


def adopt(plan: Plan, store: Store) -> tuple[Plan, dict[RowKey, Row]]:
    """Check the stored rows against today's files, say why any are set aside, and make the plan current."""
    before = store.plan() or plan
    rows = store.rows([*plan.recipes.values(), *before.recipes.values()])
    recipes = set(plan.recipes.values())
    own = [row for row in rows if row.key[0] in recipes]
    plan = with_outdated(plan, own, cache(partial(current_digest, folder=Path(plan.folder))))
    stored = current_rows(plan, own)
    for sentence in set_aside(before, current_rows(before, rows), plan, stored):
        tqdm.write(f"{plan.name}: {sentence}", sys.stderr)
    store.save_plan(plan)
    return plan, stored


def report_folder(folder: str | Path) -> Report:
    """Write the tables and figures of what `folder` has stored, computing nothing. A run may be under way."""
    with reporting(Path(folder)) as (_, _, report):
        return report


@contextmanager
def reporting(folder: Path) -> Iterator[tuple[Plan, dict[RowKey, Row], Report]]:
    """The folder's latest plan, its rows and their report. No other report is written during the block."""
    store, _ = existing_store(folder)
    # Read under the lock, so that a report on fewer rows never replaces one on more.
    with locked(folder / REPORT_LOCK, WAIT_SECONDS):
        plan = store.plan()
        assert plan is not None
        stored = stored_rows(plan, store)
        yield plan, stored, publish_report(plan, store, stored)


def report_collection(folder: str | Path) -> list[Report]:
    """Report on each study stored in a subfolder, then write a page on each and a first page on all."""
    from topicrates.analysis.pages import overview

    folder = Path(folder)
    reports = [report_folder(store.parent) for store in folder.glob(f"*/{FILE_NAME}")]
    if not reports:
        raise no_results(folder)
    reports.sort(key=lambda report: (report.outputs.order, report.folder))
    parts = [(report.folder.name, (report.folder / MANIFEST).read_text("utf-8")) for report in reports]
    source = digest([parts, drawing_digest(), overview.template_texts()])
    owner, first = Owner("several studies"), list(overview.FIRST_PAGES.values())
    check_folder(folder, owner, first)  # a refusal must leave no pages behind
    names, write = overview.study_page_names(reports), partial(overview.write_study_pages, reports)
    publish(folder / overview.STUDY_PAGES, owner, names, source, write)
    publish(folder, owner, first, source, partial(overview.write_first_pages, reports))
    return reports


def publish_report(plan: Plan, store: Store, stored: dict[RowKey, Row], n_computed: int = 0) -> Report:
    report = Report(store.path.parent, assemble(plan, store, stored), plan.outputs, n_computed)
    rows = report.results.runs[["status", "seconds"]].to_numpy().tolist()  # recomputing changes the time
    source = digest([plan.model_dump_json(exclude={"folder", "origin", "outdated"}), rows, drawing_digest()])
    publish(report.folder, Owner(plan.name), plan.files, source, report.write)
    return report
