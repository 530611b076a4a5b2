"""Write a stored study as a paper's simulation section."""

from pathlib import Path
from typing import Any

import pandas as pd

from topicrates.analysis.paper.section import Design, paper_files
from topicrates.experiments.describe import summary_of
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.provenance.inputs import ABSENT, R_PACKAGE
from topicrates.experiments.run import reporting
from topicrates.experiments.spec.grid import is_read
from topicrates.experiments.storage.folder import Owner, not_ours, publish
from topicrates.experiments.storage.recipes import DEFINITION, SEED, Plan
from topicrates.experiments.storage.store import Row
from topicrates.simulate.ke_wang import ZIPF_EXPONENT
from topicrates.simulate.model import Model

PAPER = "paper"
OTHER_SOURCES = ("generator", "twin", "corpus")


def write_paper(folder: str | Path) -> list[str]:
    """Write the LaTeX folder `folder`/paper from what `folder` has stored, computing nothing.

    A file that someone else wrote or edited there is left as it is. Returns the names of those files.
    """
    with reporting(Path(folder)) as (plan, stored, report):
        design = _design(plan, list(stored.values()))
        files, out, owner = paper_files(report, design), Path(folder, PAPER), Owner(plan.name)
        kept = not_ours(out, owner, list(files))

        def write(staging: Path) -> None:
            for name, content in files.items():
                (staging / name).write_bytes(content)

        publish(out, owner, [name for name in files if name not in kept], None, write)
    return kept


def _design(plan: Plan, rows: list[Row]) -> Design:
    """A store of format 1 has no `parts`, and so names neither its estimators nor its seed."""
    definitions = {label: plan.parts.get(label, {}).get(DEFINITION) for label in plan.recipes}
    drawn = [cell.values for cell in plan.cells if not any(map(cell.values.get, OTHER_SOURCES))]
    in_r = {row.key[0] for row in rows if f"{R_PACKAGE}:base" in row.outcome.inputs}
    return Design(
        seed=next((parts[SEED] for parts in plan.parts.values()), None),
        versions=plan.versions,
        r_versions=_r_versions(rows),
        in_r=[label for label, recipe in plan.recipes.items() if recipe in in_r],
        methods=definitions,
        options=plan.options,
        models=pd.DataFrame(map(_every_setting, drawn)),
        setting_meanings={name: field.description or "" for name, field in Model.model_fields.items()},
        metric_meanings={name: summary_of(metric) for name, metric in METRICS.items()},
    )


def _r_versions(rows: list[Row]) -> dict[str, str]:
    """Of R, as "base", and of the packages that the fits loaded. Those with R's version are part of it."""
    versions = {
        name.partition(":")[2]: version.partition(",")[0]
        for row in rows
        for name, version in row.outcome.inputs.items()
        if name.startswith(f"{R_PACKAGE}:") and version != ABSENT
    }
    return {name: v for name, v in sorted(versions.items()) if name == "base" or v != versions["base"]}


def _every_setting(values: dict[str, Any]) -> dict[str, Any]:
    """With the defaults, and with None for a setting that the cell's families do not read."""
    model = Model.model_construct(**{name: value for name, value in values.items() if value is not None})
    settings = {name: value if is_read(name, vars(model)) else None for name, value in vars(model).items()}
    if (model.topics, model.frequencies) == ("ke-wang", "zipf"):
        settings["zipf_exponent"] = ZIPF_EXPONENT
    count, mass = model.anchor_plan
    is_moved = model.anchor_leak or model.stop_word_mass or model.topic_similarity or not count
    is_drawn = model.topics in ("ke-wang-zipf", "least-favourable")
    return settings | {"anchors": count, "mass": None if is_moved or is_drawn else float(f"{mass:.3g}")}
