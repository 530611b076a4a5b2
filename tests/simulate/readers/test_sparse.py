import bz2
import gzip
import lzma

import numpy as np
import pytest
from scipy.io import mmwrite
from scipy.sparse import coo_array, csr_array, save_npz
from sklearn.datasets import dump_svmlight_file

from topicrates.simulate.readers import read_corpus
from topicrates.simulate.readers.base import check_declared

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
    vocabulary.unlink()
    assert dense(read_corpus(tmp_path / "a.npz")) == by_word.tolist()


def test_npz_is_checked_and_never_unpickled(tmp_path):
    parts = {"format": "csr", "shape": [1, 2], "indptr": [0, 1]}
    np.savez(tmp_path / "object.npz", data=np.array([1], dtype=object), indices=[0], **parts)
    np.savez(tmp_path / "outside.npz", data=[1], indices=[7], **parts)
    np.savez(tmp_path / "half.npz", data=[0.5], indices=[1], **parts)
    for name, message in [("object", "save_npz"), ("outside", "damaged"), ("half", "row 1, column 2")]:
        with pytest.raises(ValueError, match=message):
            read_corpus(tmp_path / f"{name}.npz")


@pytest.mark.parametrize("layout", [np.array, coo_array])
@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
@pytest.mark.parametrize("dtype", [int, np.uint32, float])
def test_every_kind_that_scipy_writes(read, tmp_path, layout, symmetry, dtype):
    counts = np.array(COUNTS) + np.array(COUNTS).T if symmetry == "symmetric" else np.array(COUNTS[:3])
    mmwrite(tmp_path / "a.mtx", layout(counts.astype(dtype)), symmetry=symmetry)
    text = (tmp_path / "a.mtx").read_text().replace("100000", "1e+05")
    assert dense(read(text, "b.mtx")) == counts.tolist()


def test_pattern_counts_each_entry_once(read):
    text = "%%MatrixMarket matrix coordinate pattern symmetric\n\n2 2 2\n1 1\n2 1\n"
    assert dense(read(text, "a.mtx")) == [[1, 1], [1, 0]]


@pytest.mark.parametrize(
    ("name", "comment", "beside"),
    [
        ("tdm.mtx", "", ""),
        ("a.mtx", "metadata_json: {}", ""),
        ("a.mtx", "genes x cells", ""),
        ("a.mtx", "", "terms.txt"),
    ],
)
def test_signs_of_words_as_rows_raise_the_question(tmp_path, name, comment, beside):
    mmwrite(tmp_path / name, coo_array(np.array(COUNTS[:3]).T), comment=comment)
    (tmp_path / (beside or "notes.txt")).write_text("\n".join(WORDS))
    with pytest.raises(ValueError, match="--rows words or --rows documents"):
        read_corpus(tmp_path / name)
    assert dense(read_corpus(tmp_path / name, rows="words")) == COUNTS[:3]


def test_the_size_of_a_raw_10x_matrix_is_in_proportion():
    check_declared((36_601, 6_794_880), 100_000)
    with pytest.raises(ValueError, match="proportion"):
        check_declared((36_601, 6_794_880), 400)


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("query_id", [None, [1, 1, 2, 2]])
def test_svmlight(read, tmp_path, vocabulary, zero_based, query_id):
    path = tmp_path / "corpus.txt"
    dump_svmlight_file(
        np.array(COUNTS), [-1, 0, 2, 1], str(path), zero_based=zero_based, query_id=query_id, comment="x"
    )
    assert dense(read_corpus(path)) == [row[:3] for row in COUNTS]
    if not zero_based:  # the ids 1 to 3 fit four words in two ways
        with pytest.raises(ValueError, match="at 0 or at 1"):
            read_corpus(path, vocabulary=vocabulary)
        vocabulary.write_text("".join(f"{j}\t{word}\n" for j, word in enumerate(WORDS, 1)))
    documents = read_corpus(path, vocabulary=vocabulary)
    assert (dense(documents), documents.words) == (COUNTS, WORDS)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("", "{0}\t{1}"),
        ("", "{1} {0}"),
        ("", "{0}.0;{1}\n"),
        ("word,id\n", '"{1}",{0}'),
        ("30\n", "{0}\t{1}\t7"),
    ],
)
def test_vocabularies_with_ids(read, vocabulary, first, header, line):
    vocabulary.write_text(header + "\n".join(line.format(j + first, WORDS[j]) for j in (2, 0, 3, 1)))
    assert read(MTX, "a.mtx", vocabulary=vocabulary).words == WORDS


@pytest.mark.parametrize(
    "words", [["OTU 2", "OTU 1", "OTU 3", "OTU 4"], ["4", "2", "1", "3"], ["a b", "1", "c,d", "e 2"]]
)
def test_numbers_in_words_are_not_ids(read, vocabulary, words):
    vocabulary.write_text("\n".join(words))
    assert read(MTX, "a.mtx", vocabulary=vocabulary).words == words


def test_a_header_does_not_shift_the_words(read, vocabulary):
    vocabulary.write_text("word\na\nb\nc\n")
    with pytest.raises(ValueError, match="'word' the vocabulary's header"):
        read(LDAC, "a.ldac", vocabulary=vocabulary)


@pytest.mark.parametrize("fault", ["5", "2", "NA"])
def test_ids_with_gaps_are_refused(read, vocabulary, fault):
    vocabulary.write_text(f"1\ta\n2\tb\n{fault}\tc\n3\td\n")
    with pytest.raises(ValueError, match="each id"):
        read(MTX, "a.mtx", vocabulary=vocabulary)


ERRORS = [
    ("a.txt", UCI[:-6], "announces 7 entries but the file has 6"),
    ("a.txt", UCI[:-3], "line 10.*truncated"),
    ("a.txt", UCI.replace("4 3 2", "5 3 2"), "line 10.*outside"),
    ("a.txt", "99999999999\n4\n7\n" + ENTRIES, "limit"),
    ("a.mtx", MTX.replace("4 3 2", "4 3 2.5"), "line 10.*fractional"),
    ("a.dat", LDAC[:-5], "line 4 announces 3 entries but has 2"),
    ("a.dat", LDAC.replace("1:4", "1:-4"), "line 4, word 1.*negative"),
    ("a.uci", ENTRIES, "starts with three lines"),
    ("a.mtx", MTX.replace("4 3 2", "4 3 2,5"), "line 10.*not three numbers"),
    ("a.mtx", MTX.replace("4 4 7", " " * 50), "line 3 is blank"),
    ("a.mtx", MTX.replace("general", "symmetric"), "both triangles"),
    ("a.mtx", MTX.replace("integer", "complex"), "banner"),
    ("a.mtx", "%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n", "announces 3 entries"),
    ("a.mtx", MTX.replace("4 4 7", "20000000 5000000 7"), "20,000,000 x 5,000,000.*proportion"),
    ("a.txt", "20000000\n4\n7\n" + ENTRIES, "proportion to 7"),
    ("a.ldac", "1 9000000:1\n", "proportion to 1"),
    ("a.svm", "1 2000000000:1\n", "limit"),
    ("a.svm", "1 1:2\n1 2:x\n1 1:1\n", "line 2 is not"),
    ("a.svm", "1 1:2\n1 2:0.5\n", "row 2, column 2.*fractional"),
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


@pytest.mark.parametrize("beside", ["rownames.txt", "counts.mtx_rows"])
def test_a_list_of_rows_is_judged_by_its_names(read, tmp_path, beside):
    text = "%%MatrixMarket matrix coordinate integer general\n3 2 1\n1 2 5\n"
    (tmp_path / beside).write_text("sample1\nsample2\nsample3\n")
    assert read(text, "counts.mtx").counts.shape == (3, 2)
    (tmp_path / beside).write_text("gene1\ngene2\ngene3\n")
    with pytest.raises(ValueError, match="--rows words or --rows documents"):
        read(text, "counts.mtx")
