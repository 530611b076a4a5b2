"""Write a stored study as a paper's simulation section."""

from pathlib import Path
from typing import Any

import pandas as pd

from topicrates.analysis.paper.section import Design, paper_files
from topicrates.estimators.registry import ESTIMATORS
from topicrates.experiments.describe import summary_of
from topicrates.experiments.metrics.registry import METRICS
from topicrates.experiments.run import reporting
from topicrates.experiments.spec.grid import is_read
from topicrates.experiments.storage.folder import Owner, not_ours, publish
from topicrates.experiments.storage.recipes import DEFINITION, SEED, Plan
from topicrates.simulate.model import Model

PAPER = "paper"
OTHER_SOURCES = ("generator", "twin", "corpus")


def write_paper(folder: str | Path) -> list[str]:
    """Write the LaTeX folder `folder`/paper from what `folder` has stored, computing nothing.

    A file that someone else wrote or edited there is left as it is. Returns the names of those files.
    """
    with reporting(Path(folder)) as (plan, report):
        files, out, owner = paper_files(report, _design(plan)), Path(folder, PAPER), Owner(plan.name)
        kept = not_ours(out, owner, list(files))

        def write(staging: Path) -> None:
            for name, content in files.items():
                (staging / name).write_bytes(content)

        publish(out, owner, [name for name in files if name not in kept], None, write)
    return kept


def _design(plan: Plan) -> Design:
    """A store of format 1 has no `parts`, and so names neither its estimators nor its seed."""
    definitions = {label: plan.parts.get(label, {}).get(DEFINITION) for label in plan.recipes}
    drawn = [cell.values for cell in plan.cells if not any(map(cell.values.get, OTHER_SOURCES))]
    return Design(
        seed=next((parts[SEED] for parts in plan.parts.values()), None),
        versions=plan.versions,
        methods={label: name if name in (*ESTIMATORS, None) else "" for label, name in definitions.items()},
        options=plan.options,
        models=pd.DataFrame(map(_every_setting, drawn)),
        setting_meanings={name: field.description or "" for name, field in Model.model_fields.items()},
        metric_meanings={name: summary_of(metric) for name, metric in METRICS.items()},
    )


def _every_setting(values: dict[str, Any]) -> dict[str, Any]:
    """With the defaults, and with None for a setting that the cell's families do not read."""
    model = Model.model_construct(**{name: value for name, value in values.items() if value is not None})
    settings = {name: value if is_read(name, vars(model)) else None for name, value in vars(model).items()}
    return settings | {"anchors": model.anchor_plan[0]}
