"""A small JSON file of an estimator's errors, with enough to tell whether the corpora are still the same."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

from topicrates.experiments.errors import InputError, explain
from topicrates.experiments.provenance.digests import digest
from topicrates.experiments.spec.study import Study

MARK = "topicrates.experiments.gates.marks:corpus_mark"
STRICT = ConfigDict(frozen=True, strict=True, extra="forbid", allow_inf_nan=False)


class RecordedCell(BaseModel):
    model_config = STRICT

    settings: dict[str, Any]
    corpora: str
    errors: list[Annotated[float, Field(gt=0)]]


class Record(BaseModel):
    model_config = STRICT

    format: Literal[1]
    seed: int
    replicates: int
    cells: list[RecordedCell]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(len(cell.errors) != self.replicates for cell in self.cells):
            raise ValueError(f"each cell must have {self.replicates} errors, one for each replicate")
        return self


def write_record(path: Path, study: Study, runs: pd.DataFrame) -> None:
    cells = [
        RecordedCell(settings=cell.values, corpora=corpora, errors=[float(f"{e:.6g}") for e in rows["l1"]])
        for cell, corpora, (_, rows) in zip(study.cells, _corpora(runs), runs.groupby("cell"), strict=True)
    ]
    record = Record(format=1, seed=study.file.seed, replicates=study.file.replicates, cells=cells)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(record.model_dump_json(indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write the record {path}: {error.strerror}") from None


def read_record(path: Path, study: Study) -> Record:
    """Raises InputError unless the file is a record of the study's cells, seed and replicates."""
    try:
        record = Record.model_validate(json.loads(path.read_bytes()))
    except FileNotFoundError:
        raise InputError(
            f"{path} is neither an estimator's name nor a file. To record a baseline there, call "
            f"record_errors(estimator, {str(path)!r}) once, and commit the file"
        ) from None
    except OSError as error:
        raise InputError(f"cannot read the record {path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(
            f"{path} is not a record of errors: {explain(error, Record, cells=RecordedCell)}"
        ) from None
    for name in ("seed", "replicates"):
        if (then := getattr(record, name)) != (now := getattr(study.file, name)):
            raise _outdated(path, f"with {name} = {then}, not {now}")
    if [cell.settings for cell in record.cells] != [cell.values for cell in study.cells]:
        raise _outdated(path, "on other designs")
    return record


def recorded_errors(record: Record, path: Path, runs: pd.DataFrame) -> np.ndarray:
    """The recorded error for each of `runs`. Raises InputError if they saw other corpora."""
    if [cell.corpora for cell in record.cells] != _corpora(runs):
        raise _outdated(path, "on other corpora, since the sampler or a model has changed")
    return np.concatenate([cell.errors for cell in record.cells])


def _corpora(runs: pd.DataFrame) -> list[str]:
    return [digest([int(mark) for mark in marks]) for _, marks in runs.groupby("cell")["corpus_mark"]]


def _outdated(path: Path, how: str) -> InputError:
    return InputError(
        f"{path} was recorded {how}. Give the keywords that it was recorded with, "
        "or call record_errors again with the version of the estimator that you trust"
    )
