"""Run a study, or report on what a folder has stored."""

from functools import partial
from pathlib import Path

from topicrates.analysis.report import Report
from topicrates.experiments.errors import InputError
from topicrates.experiments.fingerprint import digest, module_digest
from topicrates.experiments.folder import MANIFEST, check_folder, check_owner, publish
from topicrates.experiments.plan import Plan, RowKey, assemble, make_plan
from topicrates.experiments.replicate import Outcome
from topicrates.experiments.runner import compute, missing_tasks
from topicrates.experiments.store import FILE_NAME, open_store
from topicrates.experiments.study import Study, load_study


def run_study(
    study: str | Path | Study, out: str | Path | None = None, jobs: int = -1, progress: bool | None = None
) -> Report:
    """Compute what `out` lacks, then write its tables and figures.

    Parameters
    ----------
    study : a shipped study's name, a TOML file, or a loaded study.
    out : the folder; by default results/<the study's name>.
    jobs : workers, counted as in joblib: -1 is one for each core.
    progress : whether to show a progress bar; by default, only on a terminal.

    Raises
    ------
    InputError, before any work starts, for a bad study or a folder that cannot be used.
    """
    if jobs == 0:
        raise InputError("jobs must be a number of workers, or -1 for one on each core; got 0")
    study = study if isinstance(study, Study) else load_study(study)
    folder = Path("results", study.name) if out is None else Path(out)
    plan = make_plan(study)
    check_folder(folder, plan.name, plan.files)
    with open_store(folder) as store:
        check_owner(folder, (store.plan() or plan).name, plan.name)
        store.save_plan(plan)
        stored = store.outcomes(plan.recipes.values())
        if tasks := missing_tasks(study, plan, stored):
            compute(tasks, plan, store, jobs, progress)
            stored = store.outcomes(plan.recipes.values())
        return _report(folder, plan, stored, sum(len(task.methods) for task in tasks))


def report_folder(folder: str | Path) -> Report:
    """Write the tables and figures of what `folder` has stored, computing nothing."""
    folder = Path(folder)
    if (folder / FILE_NAME).is_file():
        with open_store(folder) as store:
            if (plan := store.plan()) is not None:
                return _report(folder, plan, store.outcomes(plan.recipes.values()))
    raise InputError(f"{folder} has no stored results ({FILE_NAME}); run the study first")


def report_collection(folder: str | Path) -> list[Report]:
    """Report on each study stored in a subfolder, then write README.md and index.html about them all."""
    from topicrates.analysis.overview import FILES, write_overview

    folder = Path(folder)
    reports = [report_folder(store.parent) for store in folder.glob(f"*/{FILE_NAME}")]
    if not reports:
        raise InputError(f"{folder} has no stored results ({FILE_NAME}); run a study first")
    reports.sort(key=lambda report: (report.outputs.order, report.folder))
    parts = [(report.folder.name, (report.folder / MANIFEST).read_text("utf-8")) for report in reports]
    source = digest([parts, module_digest("topicrates.analysis.overview")])
    publish(folder, "several studies", FILES, source, partial(write_overview, reports))
    return reports


def _report(folder: Path, plan: Plan, stored: dict[RowKey, Outcome], n_computed: int = 0) -> Report:
    report = Report(folder, assemble(plan, stored), plan.outputs, n_computed)
    rows = report.results.runs[["status", "seconds"]].to_numpy().tolist()  # recomputing changes the time
    source = digest([plan.model_dump_json(), rows, module_digest("topicrates.analysis.report")])
    publish(folder, plan.name, plan.files, source, report.write)
    return report
