import numpy as np
import pytest
from scipy.io import mmwrite
from scipy.sparse import coo_array, csc_array

from topicrates.simulate.readers import read_corpus

COUNTS = np.array([[3, 0, 1, 900], [0, 2, 0, 700], [2, 5, 0, 800]])
CELLS, FEATURES = ["A", "C", "G"], ["g1", "g2", "g3", "CD4"]
KINDS = ["Gene Expression"] * 3 + ["Antibody Capture"]


def write_10x(folder, pattern):
    mmwrite(folder / f"{pattern.format('matrix')}.mtx", coo_array(COUNTS.T))
    lines = [f"E{name}\t{name}\t{kind}\n" for name, kind in zip(FEATURES, KINDS, strict=True)]
    (folder / f"{pattern.format('features')}.tsv").write_text("".join(lines))
    (folder / f"{pattern.format('barcodes')}.tsv").write_text("\n".join(CELLS))
    return folder / f"{pattern.format('matrix')}.mtx"


def assert_only_genes(documents):
    assert documents.counts.toarray().tolist() == COUNTS[:, :3].tolist()
    assert (documents.words, documents.names) == (FEATURES[:3], CELLS)
    assert "Antibody Capture" in documents.notes[1]


@pytest.mark.parametrize("pattern", ["{}", "GSM1_{}", "a[1].{}", "{}_day2"])
def test_10x_by_folder_or_matrix(tmp_path, pattern):
    matrix = write_10x(tmp_path, pattern)
    assert_only_genes(read_corpus(tmp_path))
    assert_only_genes(read_corpus(matrix))
    assert_only_genes(read_corpus(matrix, rows="words"))


def test_10x_faults(tmp_path):
    first, second = write_10x(tmp_path, "a_{}"), write_10x(tmp_path, "b_{}")
    with pytest.raises(ValueError, match=r"several matrices.*b_matrix"):
        read_corpus(tmp_path)
    (tmp_path / "a_barcodes.tsv").write_text("A\nC\n")
    with pytest.raises(ValueError, match=r"3 cells.*lists 2"):
        read_corpus(first)
    (tmp_path / "b_features.tsv").unlink()
    with pytest.raises(ValueError, match="--rows words"):
        read_corpus(second)


def test_h5ad_needs_a_layer_of_counts(tmp_path):
    h5py = pytest.importorskip("h5py")
    path, sparse = tmp_path / "cells.h5ad", csc_array(COUNTS.astype(np.float32))
    with h5py.File(path, "w") as file:
        file["X"] = np.log1p(COUNTS)
        file["obs/cell"], file["var/_index"] = CELLS, FEATURES
        file["obs"].attrs["_index"], file["var"].attrs["_index"] = "cell", "_index"
        file["var/feature_types/categories"], file["var/feature_types/codes"] = KINDS[2:], [0, 0, 0, 1]
        for part in ("data", "indices", "indptr"):
            file[f"layers/umis/{part}"] = getattr(sparse, part)
        file["layers/umis"].attrs.update({"encoding-type": "csc_matrix", "shape": COUNTS.shape})
    with pytest.raises(ValueError, match=r"fractional.*pass --layer umis$"):
        read_corpus(path)
    assert_only_genes(read_corpus(path, layer="umis"))
