"""What a search found, as sentences, tables and a study that replays it."""

import inspect
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w

from topicrates.analysis.tables import write_csv
from topicrates.experiments.plugins.finder import is_file, is_reference, reference_name
from topicrates.experiments.search.bench import Measurement
from topicrates.experiments.search.space import Design
from topicrates.experiments.search.steps import FINAL, Weakness, distinct
from topicrates.experiments.spec.grid import CELL_NAME

FILES = ["worst.csv", "worst.toml", "drivers.csv", "trials.csv", "confirmed.csv"]
WORST = "worst design"


@dataclass(frozen=True, eq=False)
class Search:
    """The result of `stress`. `worst` is the design with the highest ratio, weak or not, on new corpora."""

    estimator: str
    baselines: list[str]
    limit: float
    weaknesses: list[Weakness]
    worst: Measurement
    trials: list[Measurement]
    confirmed: list[Measurement]

    @property
    def passed(self) -> bool:
        return not self.weaknesses

    @property
    def designs(self) -> list[Measurement]:
        """The simplest form of each weakness, then the designs as they were found."""
        simplest, found = [w.simplest for w in self.weaknesses], [w.worst for w in self.weaknesses]
        return distinct([*simplest, *found, self.worst])

    def tables(self) -> dict[str, pd.DataFrame]:
        """`worst`, `drivers`, `trials` and `confirmed`, as their files have them."""
        drivers = [
            {"weakness": number, "setting": name, "value": each.simplest.design[name], **_measures(reset)}
            for number, each in enumerate(self.weaknesses, 1)
            for name, reset in each.drivers.items()
        ]
        worst, trials, confirmed = (
            pd.DataFrame([{**_measures(m), **m.design} for m in part])
            for part in (self.designs, self.trials, self.confirmed)
        )
        return {
            "worst": worst,
            "drivers": pd.DataFrame(
                drivers, columns=["weakness", "setting", "value", *_measures(self.worst)]
            ),
            "trials": trials,
            "confirmed": confirmed,
        }

    def __str__(self) -> str:
        lines = [f"Tried {len(self.trials)} designs."]
        # A failure's own words are in trials.csv.
        if flaws := Counter(re.sub(r"(?<=failed) \(.*", "", each.flaw) for each in self.trials if each.flaw):
            reasons = "; ".join(f"on {count}, {flaw}" for flaw, count in flaws.most_common())
            lines[0] += f" Left out {flaws.total()} that can show no weakness: {reasons}."
        for step, measured in {"tried": self.trials, "measured again": self.confirmed}.items():
            if absent := Counter(label for each in measured for label in each.absent):
                counts = ", ".join(f"{label} on {count}" for label, count in absent.most_common())
                lines.append(
                    f"Of {len(measured)} designs {step}, baselines failed or ran out of time: {counts}."
                )
        if self.passed:
            lines.append(
                f"No weakness was confirmed: no failed fit, and no ratio shown to be above {self.limit:g}."
            )
        for each in self.weaknesses:
            matter = _settings({name: each.simplest.design[name] for name in each.drivers}) or "the defaults"
            lines.append(f"Weakness: with {matter}, {self._sentence(each.simplest)}.")
            rest = {name: value for name, value in each.simplest.design.items() if name not in each.drivers}
            lines += [f"  This was measured at {_settings(rest)}."] * bool(rest)
            ranked = sorted(
                each.drivers.items(), key=lambda item: (bool(item[1].flaw), item[1].ratio().estimate)
            )
            lines += [f"  With {name} at its default, {_brief(reset)}." for name, reset in ranked]
            if each.worst.design != each.simplest.design:
                lines.append(f"  Before it was simplified, the design {self._account(each.worst)}")
        if self.name_of(self.worst) == WORST:
            lines.append(f"The worst {'other ' * bool(self.weaknesses)}design {self._account(self.worst)}")
        return "\n".join(lines)

    def name_of(self, measured: Measurement) -> str:
        """What one of `designs` is called in the replaying study's figure."""
        for number, each in enumerate(self.weaknesses, 1):
            if measured.design == each.simplest.design:
                return f"weakness {number}"
            if measured.design == each.worst.design:
                return f"weakness {number}, before simplifying"
        return WORST

    def _account(self, measured: Measurement) -> str:
        return f"had {_settings(measured.design)}. There {self._sentence(measured)}."

    def _sentence(self, measured: Measurement) -> str:
        if measured.flaw or measured.failures:
            return _brief(measured).replace("it fails", f"{self.estimator} fails", 1)
        ratio = "{:.2f} [{:.2f}, {:.2f}]".format(*vars(measured.ratio()).values())
        return f"{self.estimator} has {ratio} times the error of {measured.rival}"


def write_search(search: Search, settings: dict[str, Any], folder: Path) -> None:
    """Write FILES. `settings` are the keys of the search's study."""
    for name, table in search.tables().items():
        write_csv(table, folder / f"{name}.csv")
    rivals = list(dict.fromkeys(each.rival for each in search.designs if each.rival)) or search.baselines
    own, *others, _ = settings["estimators"]
    entries = [own, *(each for each, label in zip(others, search.baselines, strict=True) if label in rivals)]
    claim = {
        "name": "no-weakness",
        "title": f"Is the ratio for {search.estimator} at most {search.limit:g}?",
        **{"relative_to": rivals, "max_level": search.limit, "margin": 1e-9, "every_cell": True},
        **{"figure": "worst", "against": CELL_NAME, "x_label": "Design"},
    }
    study = {
        "title": f"The worst designs for {search.estimator}, against {', '.join(rivals)}",
        "description": str(search),
        "seed": settings["seed"],
        "replicates": len(FINAL),
        "time_limit": settings["time_limit"],
        "estimators": [{**each, "name": _portable(each["name"])} for each in entries],
        "model": {name: _portable(value) for name, value in settings["model"].items()},
        "grid": [
            {CELL_NAME: search.name_of(m)}
            | {name: [v] if isinstance(v, list | tuple) else v for name, v in m.design.items()}
            for m in search.designs
        ],
        "claims": [claim],
    }
    (folder / "worst.toml").write_text(tomli_w.dumps(_plain(study)), encoding="utf-8")


def _portable(entry: Any) -> Any:
    """A reference that holds in any folder. A notebook's function has no file, so it gets a placeholder."""
    if not is_reference(entry):
        return entry
    if isinstance(entry, str):
        place, _, name = entry.rpartition(":")
        return f"{Path(place).resolve()}:{name}" if is_file(place) else entry
    module, name = inspect.getmodule(entry), reference_name(entry)
    if module is None or module.__name__ == "__main__" or getattr(module, name, None) is not entry:
        return f"SAVE-IT-IN-A-FILE.py:{name}"
    return f"{module.__name__ if module.__package__ else module.__file__}:{name}"


def _plain(value: Any) -> Any:
    """What TOML can hold. Any other option is written as its repr, for the user to mend."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if isinstance(value, str | int | float) else repr(value)


def _measures(measured: Measurement) -> dict[str, Any]:
    ratio, errors = measured.ratio(), pd.Series(measured.errors)
    return {
        **{"ratio": ratio.estimate, "low": ratio.low, "high": ratio.high},
        **{"l1": errors.mean(), "baseline_l1": pd.Series(measured.baseline).mean()},
        **{"replicates": errors.size, "failed": len(measured.failures)},
        "note": measured.flaw or next(iter(measured.failures), ""),
        "baseline": measured.rival,
        "baselines_failed": "; ".join(f"{label} ({status})" for label, status in measured.absent.items()),
    }


def _brief(measured: Measurement) -> str:
    if measured.flaw:
        return f"the design proves nothing, since {measured.flaw}"
    if measured.failures:
        return (
            f"it fails on {len(measured.failures)} of {measured.errors.size} corpora ({measured.failures[0]})"
        )
    return f"the ratio is {measured.ratio().estimate:.2f}"


def _settings(design: Design) -> str:
    return ", ".join(f"{name} = {value}" for name, value in design.items())
