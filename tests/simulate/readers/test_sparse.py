import bz2
import gzip
import lzma

import numpy as np
import pytest
from scipy.io import mmwrite
from scipy.sparse import coo_array, csr_array, save_npz

from topicrates.simulate.readers import read_corpus

COUNTS = [[3, 0, 1, 0], [0, 0, 0, 0], [2, 100000, 0, 0], [1, 4, 2, 0]]
WORDS = ["year", "NA", "id", "tax"]
ENTRIES = "1 1 3\n1 3 1\n3 1 2\n3 2 100000\n4 1 1\n4 2 4\n4 3 2\n"
UCI = "4\n4\n7\n" + ENTRIES
MTX = "%%MatrixMarket matrix coordinate integer general\n% note\n4 4 7\n" + ENTRIES
LDAC = "2 0:3 2:1\n0\n2 0:2 1:100000\n3 0:1 1:4 2:2\n"


def dense(documents):
    return documents.counts.toarray().tolist()


@pytest.mark.parametrize("content", [UCI, MTX, LDAC], ids=["uci", "mtx", "ldac"])
@pytest.mark.parametrize(("suffix", "module"), [("", None), (".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_sparse_formats(read, vocabulary, content, suffix, module):
    packed = module.compress(content.encode()) if module else content
    documents = read(packed, "corpus.txt" + suffix, vocabulary=vocabulary)
    assert (dense(documents), documents.words) == (COUNTS, WORDS)
    assert documents.counts.dtype.kind == "i"


def test_uci_finds_its_vocabulary(read, vocabulary):
    assert read(UCI, "docword.x.txt").words == WORDS


def test_matrices_follow_the_vocabulary_or_the_flag(tmp_path, vocabulary):
    by_word = np.array(COUNTS[:3]).T
    save_npz(tmp_path / "a.npz", csr_array(by_word.astype(float)))
    mmwrite(tmp_path / "sparse.mtx", coo_array(by_word))
    mmwrite(tmp_path / "dense.mtx", by_word)
    for name in ("a.npz", "sparse.mtx", "dense.mtx"):
        assert dense(read_corpus(tmp_path / name, vocabulary=vocabulary)) == COUNTS[:3]
        assert dense(read_corpus(tmp_path / name, rows="words")) == COUNTS[:3]
        assert dense(read_corpus(tmp_path / name)) == by_word.tolist()


def test_npz_is_checked_and_never_unpickled(tmp_path):
    parts = {"format": "csr", "shape": [1, 2], "indptr": [0, 1]}
    np.savez(tmp_path / "object.npz", data=np.array([1], dtype=object), indices=[0], **parts)
    np.savez(tmp_path / "outside.npz", data=[1], indices=[7], **parts)
    np.savez(tmp_path / "half.npz", data=[0.5], indices=[1], **parts)
    for name, message in [("object", "save_npz"), ("outside", "damaged"), ("half", "row 1, column 2")]:
        with pytest.raises(ValueError, match=message):
            read_corpus(tmp_path / f"{name}.npz")


def test_10x_folder(tmp_path):
    mmwrite(tmp_path / "matrix.mtx", coo_array(np.array(COUNTS[:3]).T))
    (tmp_path / "genes.tsv").write_text("".join(f"E{j}\t{word}\n" for j, word in enumerate(WORDS)))
    (tmp_path / "barcodes.tsv").write_text("A\nC\nG\n")
    for path in (tmp_path, tmp_path / "matrix.mtx"):
        documents = read_corpus(path)
        assert (dense(documents), documents.words, documents.names) == (COUNTS[:3], WORDS, ["A", "C", "G"])
    (tmp_path / "barcodes.tsv").write_text("A\nC\n")
    with pytest.raises(ValueError, match=r"3 cells.*lists 2"):
        read_corpus(tmp_path)


ERRORS = [
    ("a.txt", UCI[:-6], "announces 7 entries but the file has 6"),
    ("a.txt", UCI[:-3], "line 10.*truncated"),
    ("a.txt", UCI.replace("4 3 2", "5 3 2"), "line 10.*outside"),
    ("a.txt", ENTRIES, "starts with three lines"),
    ("a.txt", "99999999999\n4\n7\n" + ENTRIES, "limit"),
    ("a.mtx", MTX.replace("4 3 2", "4 3 2.5"), "line 10.*fractional"),
    ("a.dat", LDAC[:-5], "line 4 announces 3 entries but has 2"),
    ("a.dat", LDAC.replace("1:4", "1:-4"), "line 4, word 1.*negative"),
    ("a.xlsx", "PK", "export it"),
]


@pytest.mark.parametrize(("name", "content", "message"), ERRORS, ids=[error[2] for error in ERRORS])
def test_errors_name_cause_and_place(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


def test_options_that_would_do_nothing_are_refused(read):
    with pytest.raises(ValueError, match="--rows does not apply"):
        read(UCI, "a.txt", rows="words")


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("docword.kos.txt.gz", (3430, 6906)),
        ("10x_v3", (1107, 507)),
        ("dblp_titles.txt", (54595, 1513)),
        ("rodents.csv", (436, 21)),
    ],
)
def test_real_corpora(outside_data, name, shape):
    assert read_corpus(outside_data / "corpora" / name).counts.shape == shape
