"""Single-cell counts: 10x files and AnnData's .h5ad. Cells are documents, and genes are words."""

import re
from pathlib import Path
from typing import Any

from scipy.sparse import csc_array, csr_array

from topicrates.estimators.extras import require_extra
from topicrates.simulate.readers.base import (
    Documents,
    Options,
    as_counts,
    checked_matrix,
    listed,
    opened,
    plain_name,
    read_lines,
)
from topicrates.simulate.readers.entries import load_matrix_market

_GENES = "Gene Expression"


def matrices_in(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("[!.]*.mtx*") if plain_name(path).suffix == ".mtx")
    return sorted(found, key=lambda path: (len(path.parts), path))


def companion(matrix: Path, role: str) -> Path | None:
    """The list of barcodes or genes that is named like a matrix: GSM1_genes.tsv for GSM1_matrix.mtx."""
    before, _, after = (stem := plain_name(matrix).stem).rpartition("matrix")
    name = rf"({re.escape(before)}({role}){re.escape(after)}|{re.escape(stem)}[._-]({role}))\.tsv"
    paths = sorted(matrix.parent.iterdir())
    return next((path for path in paths if re.fullmatch(name, plain_name(path).name)), None)


def read_10x(path: Path, options: Options) -> Documents:
    """Cell Ranger's three files, by their folder or by the matrix."""
    found = matrices_in(path) if path.is_dir() else [path]
    found = [
        matrix for matrix in found if plain_name(matrix).name == "matrix.mtx" and matrix.parent == path
    ] or found
    if len({matrix.parent / plain_name(matrix) for matrix in found}) > 1:
        names = [str(matrix.relative_to(path)) for matrix in found]
        raise ValueError(f"the folder holds several matrices: give the path of one of {listed(names)}")
    barcode_file, feature_file = (
        found and companion(found[0], role) for role in ("barcodes", "features|genes")
    )
    if not (barcode_file and feature_file):
        raise ValueError(
            "10x files are matrix.mtx, barcodes.tsv, and features.tsv or genes.tsv, with one prefix. "
            "For a matrix without them, give its own path"
        )
    matrix = load_matrix_market(found[0], options)
    features = [line.split("\t") for line in read_lines(feature_file, options.encoding)]
    barcodes = read_lines(barcode_file, options.encoding)
    if sorted(matrix.shape) != sorted((len(features), len(barcodes))):
        raise ValueError(
            f"{found[0].name} has {matrix.shape[0]} features and {matrix.shape[1]} cells, but "
            f"{feature_file.name} lists {len(features)} and {barcode_file.name} lists {len(barcodes)}"
        )
    rows = "words" if matrix.shape[0] == len(features) else "documents"
    if options.rows not in (None, rows):
        raise ValueError(
            f"{feature_file.name} shows that the rows are {rows}; to overrule it, pass --format mtx"
        )
    symbols = [feature[1] if len(feature) > 1 else feature[0] for feature in features]
    kinds = [feature[2] if len(feature) > 2 else _GENES for feature in features]
    return _genes(matrix.T if rows == "words" else matrix, symbols, kinds, barcodes, "10x files")


def read_h5ad(path: Path, options: Options) -> Documents:
    """AnnData's documented layout, through h5py, which loads only the one matrix that is wanted."""
    h5py = require_extra("h5py", "h5ad")
    with opened(path, None) as stream, h5py.File(stream) as file:
        keys = {"X": "X", "raw": "raw/X"} | {name: f"layers/{name}" for name in file.get("layers", ())}
        layers = {name: file[key] for name, key in keys.items() if key in file}
        try:
            layer = options.layer or "X"
            matrix, var = _counts_of(layers, layer), file["raw/var" if keys[layer] == "raw/X" else "var"]
            genes, cells = (_strings(table[table.attrs["_index"]]) for table in (var, file["obs"]))
            kinds = _strings(var["feature_types"]) if "feature_types" in var else [_GENES] * len(genes)
        except (KeyError, TypeError, AttributeError) as error:
            raise ValueError(
                "it is not laid out as anndata 0.8 and later write it. If it is older, save it again with "
                "anndata.read_h5ad(FILE).write_h5ad('new.h5ad')"
            ) from error
    if matrix.shape != (len(cells), len(genes)):
        raise ValueError(
            f"the matrix is {matrix.shape}, but there are {len(cells)} cells and {len(genes)} genes"
        )
    return _genes(matrix, genes, kinds, cells, f"AnnData, from {layer!r}")


def _counts_of(layers: dict[str, Any], layer: str) -> Any:
    """The counts in `layer`. If it has none, the error names the layers that have."""
    fault = _load(layers[layer]) if layer in layers else "there is no such layer"
    if not isinstance(fault, str):
        return fault
    flags = [
        f"--layer {name}" for name in layers if name != layer and not isinstance(_load(layers[name]), str)
    ]
    advice = f"For raw counts, pass {' or '.join(flags)}" if flags else "No layer holds raw counts"
    raise ValueError(f"{layer}: {fault}. {advice}")


def _load(node: Any) -> Any:
    """A stored matrix as counts, or else the reason why it holds none."""
    try:
        if hasattr(node, "dtype"):
            return checked_matrix(node[()])
        kind = {"csr_matrix": csr_array, "csc_matrix": csc_array}[node.attrs["encoding-type"]]
        matrix = kind(
            tuple(node[part][()] for part in ("data", "indices", "indptr")), tuple(node.attrs["shape"])
        )
        return checked_matrix(matrix)
    except ValueError as error:
        return str(error)


def _strings(node: Any) -> list[str]:
    if hasattr(node, "dtype"):
        return list(node.asstr()[()])
    if "codes" not in node:
        return _strings(node["values"])
    categories = [*_strings(node["categories"]), ""]  # the code -1 is a missing value
    return [categories[code] for code in node["codes"][()]]


def _genes(matrix: Any, features: list[str], kinds: list[str], cells: list[str], source: str) -> Documents:
    """Only the genes: antibodies, guides and peaks are measured on other scales, and would swamp them."""
    counts, notes = as_counts(matrix), [f"Read as {source}: cells are documents, and genes are words."]
    genes, others = [j for j, kind in enumerate(kinds) if kind == _GENES], sorted(set(kinds) - {_GENES})
    if genes and others:
        notes.append(f"Left out {len(kinds) - len(genes)} features that are not genes: {listed(others)}.")
        counts, features = counts[:, genes], [features[j] for j in genes]
    elif others:
        notes.append(f"No feature has the type {_GENES!r}, so all were counted: {listed(others)}.")
    return Documents(counts, features, cells, notes)
