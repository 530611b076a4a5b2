import gzip
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from topicrates.simulate.readers import cells as read_cells
from topicrates.simulate.readers import read_corpus

COUNTS = [[3, 0, 1, 0], [0, 0, 0, 0], [2, 100000, 0, 0], [1, 4, 2, 0]]
WORDS = ["year", "NA", "id", "tax"]
TABLE = "doc,year,NA,id,tax\nd1,3,0,1,0\nd2,0,0,0,0\nd3,2,100000,0,0\nd4,1,4,2,0\n"


@pytest.fixture
def frame(rng):
    words = ["apple", "id", "pear", "total", "fig", "year"]
    return pd.DataFrame(rng.poisson(1.5, (60, 6)), columns=words)


def dense(documents):
    return documents.counts.toarray().tolist()


TABLES = {
    "clean": TABLE,
    "excel": "\ufeff" + TABLE.replace(",", ";").replace("\n", "\r\n").replace(";3;", ";3,0;"),
    "title": "My counts,,,,\nExported,today,,,\n,,,,\n" + TABLE.replace("d3", "\n,,,,\nd3"),
    "tabs": TABLE.replace(",", "\t"),
    "spare columns": TABLE.replace("\n", ",,\n"),
    "write.csv": TABLE.replace("doc", '""').replace("100000", "1e+05").replace(",3,", ',"3.0",'),
    "write.table": TABLE.replace("doc,", "").replace(",", " "),
    "total row": TABLE + "Total,6,100004,3,0\n",
    "totals": "doc,year,NA,id,tax,Sum\nd1,3,0,1,0,4\nd2,0,0,0,0,0\nd3,2,100000,0,0,100002\nd4,1,4,2,0,7\n"
    "Sum,6,100004,3,0,100013\n",
    "words as rows": ",d1,d2,d3,d4\nyear,3,0,2,1\nNA,0,0,100000,4\nid,1,0,0,2\ntax,0,0,0,0\n",
}


@pytest.mark.parametrize("variant", TABLES)
def test_tables_as_people_write_them(read, variant):
    documents = read(TABLES[variant])
    assert (dense(documents), documents.words, documents.names) == (COUNTS, WORDS, ["d1", "d2", "d3", "d4"])


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
def test_real_words_are_kept_in_every_chunk(read, frame, monkeypatch, header, index):
    monkeypatch.setattr(read_cells, "_CHUNK_CELLS", 1)
    documents = read(frame.to_csv(index=index, header=header), rows=None if header else "documents")
    assert dense(documents) == frame.to_numpy().tolist()


@pytest.mark.parametrize("transpose", [False, True])
def test_clear_metadata_is_left_out_and_named(read, frame, transpose):
    metadata = pd.DataFrame({"visit": np.arange(60) * 2 + 5, "traps": [49] * 57 + [20] * 3})
    table = pd.concat([metadata, frame], axis=1)
    text = (table.T if transpose else table).to_csv()
    documents = read(text)
    assert documents.words == list(frame)
    assert "'visit' (a running number), 'traps' (nearly constant)" in " ".join(documents.notes)
    assert read(text, ignore=["-"]).words == list(table)
    assert read(text, ignore=["-", "visit"]).words == list(table)[1:]


@pytest.mark.parametrize(("name", "low", "high"), [("age", 18, 90), ("label", 0, 3)])
def test_doubtful_metadata_stops_with_flags_that_work(read, frame, rng, name, low, high):
    text = frame.assign(**{name: rng.integers(low, high, 60)}).to_csv()
    with pytest.raises(ValueError, match="cannot tell") as caught:
        read(text)
    leave_out, count_all = (
        shlex.split(part.split("pass ")[-1])[1::2] for part in str(caught.value).split("; to")
    )
    assert read(text, ignore=leave_out).words == list(frame)
    assert read(text, ignore=count_all).words == [*frame, name]


def test_numbers_can_name_documents(read):
    documents = read("word,2001,1999,2005\napple,1,0,3\npear,2,5,0\n")
    assert (documents.names, dense(documents)) == (["2001", "1999", "2005"], [[1, 2], [0, 5], [3, 0]])


def test_unclear_orientation_is_asked_for(read):
    text = ",north,south\napple,1,0\npear,2,5\n"
    with pytest.raises(ValueError, match="--rows words or --rows documents"):
        read(text)
    assert read(text, rows="words").words == ["apple", "pear"]


ERRORS = [
    ("a.csv", TABLE.replace(",4,", ",-4,"), "line 5, column 'NA'.*negative"),
    ("a.csv", TABLE.replace(",4,", ",4.5,"), "line 5, column 'NA'.*fractional"),
    ("a.csv", TABLE.replace(",4,", ",NA,"), "line 5, column 'NA'.*not a count"),
    ("a.csv", TABLE.replace(",4,", ",,"), "line 5, column 'NA'.*empty"),
    ("a.csv", TABLE.replace(",4,", ",4.000,"), "line 5, column 'NA'.*thousands"),
    ("a.csv", TABLE[:-5], "line 5, column 'id'.*line is whole"),
    ("a.csv", TABLE + "d5,1,1,1,1,1\n", "line 6 has more cells"),
    ("a.csv", TABLE + "Total,9,9,9,9\n", "--ignore Total"),
    ("a.csv", "doc,word,count\n1,2,3\n1,,1\n", "line 3, column 'word' is empty"),
    ("a.tsv", 'id\ttext\n1\t"a b c\n2\td e f"\n3\tg h i\n', "line 2: a quote is stray"),
    ("a.csv", TABLE.replace("d2", '"d2').replace("d4", 'd4"'), "line 3: a quote is stray"),
    ("a.csv", TABLE + "Total,,100004,3,0\n", "line 6.*--ignore Total"),
    ("a.csv", TABLE.replace(",tax", "").replace("d2", "d1"), "one cell fewer"),
    ("a.csv", "3,NA,0,0\n1,2,0,1\n", "line 1, column '2'"),
    ("a.csv", TABLE + "d5,1,1,1,1\n" * 300 + "d6,1,1,1,1,1\n", "line 306 has more cells"),
    ("a.csv", 'id,text\n1,a b c\n2,"d e f\n3,g h i\n', "a quote is stray"),
    ("a.csv", "", "no table"),
    ("a.csv", TABLE.encode("utf-16"), "--encoding utf-16"),
    ("a.csv.gz", gzip.compress(TABLE.encode(), mtime=0)[:-12], "truncated"),
]


@pytest.mark.parametrize(("name", "content", "message"), ERRORS, ids=[error[2] for error in ERRORS])
def test_errors_name_cause_and_place(read, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


def test_options_that_would_do_nothing_are_refused(read):
    with pytest.raises(ValueError, match="no column or row: 'yaer'"):
        read(TABLE, ignore=["yaer"])


@pytest.fixture
def base(rng):
    words = [start + end for start in ("bl", "dw", "fr", "gl") for end in ("orp", "indle", "umtar")]
    return pd.DataFrame(rng.poisson(rng.gamma(1, 3, (30, 12))), [f"doc{i}" for i in range(1, 31)], words)


@pytest.fixture
def tidy(base):
    entries = base.rename_axis(index="document", columns="word").stack().rename("n").reset_index()
    return entries[entries["n"] > 0]


@pytest.fixture
def posts(base):
    return pd.DataFrame(
        {"id": base.index, "text": [" ".join(base.columns.repeat(row)) for row in base.values]}
    )


def assert_holds(documents, expected):
    found = pd.DataFrame(documents.counts.toarray(), documents.names, documents.words)
    assert found.shape == expected.shape
    assert (found.loc[expected.index, expected.columns] == expected).all(axis=None)


def answers(read, text):
    """What reading gives under each set of flags that the question names."""
    with pytest.raises(ValueError, match="--") as caught:
        read(text)
    value = r"""(?:'[^']*'|[^\s;.]+)"""
    pattern = rf"--columns(?: {value}){{3}}|(?:--ignore {value} ?)+|--(?:rows|text-column) {value}"
    for flag, *values in map(shlex.split, re.findall(pattern, str(caught.value))):
        option = {"--columns": values, "--ignore": values[::2]}.get(flag, values[0])
        yield read(text, **{flag[2:].replace("-", "_"): option})


@pytest.mark.parametrize(
    ("documents", "words"),
    [
        ([f"HERD{chr(65 + i % 26)}{100 + i}" for i in range(30)], [f"LOC7.{140 + j}" for j in range(12)]),
        ([f"{('gut', 'soil')[i % 2]}{i}" for i in range(30)], [f"K{10000 + j}" for j in range(12)]),
        ([f"bay{chr(97 + i % 26) * (1 + i // 26)}" for i in range(30)], [f"K{j}" for j in range(12)]),
    ],
)
def test_codes_do_not_decide_the_way_round(read, base, documents, words):
    table = base.set_axis(documents).set_axis(words, axis=1)
    assert_holds(next(answers(read, table.T.to_csv())), table)
    assert_holds(list(answers(read, table.to_csv()))[1], table)


def test_long_sequences_are_words_and_barcodes_are_documents(read, base, rng):
    barcodes = ["".join(row) for row in rng.choice(list("ACGT"), (30, 16))]
    cells = base.set_axis(barcodes).rename(columns=str.upper)
    assert_holds(read(cells.T.to_csv(sep="\t", index_label=False), "r.txt"), cells)
    variants = ["".join(row) for row in rng.choice(list("ACGT"), (12, 120))]
    samples = base.set_axis([f"F3D{i}" for i in range(30)]).set_axis(variants, axis=1)
    assert_holds(read(samples.to_csv()), samples)


@pytest.mark.parametrize("place", [0, 5, 12])
@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("kind", ["ids", "shuffled", "groups", "twice"])
def test_odd_columns_are_a_question_in_any_place(read, base, rng, place, transpose, kind):
    ids, groups = rng.integers(10_000, 99_999, 30), np.repeat([1, 2, 3], 10)
    odd = {"ids": ids, "shuffled": rng.permutation(30), "groups": groups, "twice": 2}[kind]
    table = base.copy()
    table.insert(place, "zork", odd)
    left_out, counted = answers(read, (table.T if transpose else table).to_csv())
    assert_holds(left_out, base)
    assert_holds(counted, table)


@pytest.mark.parametrize("place", [0, 12])
@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize(
    ("name", "stem"), [("Smoker", ""), ("n_visits", ""), ("BMI", "OTU"), ("年龄", "OTU")]
)
def test_an_outer_column_named_unlike_the_rest_is_a_question(read, base, rng, place, transpose, name, stem):
    base = base.set_axis([f"{stem}{j}" for j in range(12)], axis=1) if stem else base
    table = base.copy()
    table.insert(place, name, rng.poisson(1.5, 30))
    left_out, counted = answers(read, (table.T if transpose else table).to_csv())
    assert_holds(left_out, base)
    assert_holds(counted, table)


def test_a_sorted_vocabulary_has_no_odd_ends(read, base):
    table = base.set_axis(["000", "_x", *base.columns[2:10], "z80", "東京"], axis=1)
    assert_holds(read(table.to_csv()), table)


def test_grades_and_statistics_are_a_question(read, base, rng):
    graded = base.assign(stars=rng.integers(1, 6, 30))
    for table in (graded, pd.concat([base, base.max().to_frame("Max").T])):
        assert_holds(next(answers(read, table.to_csv())), base)


def test_ids_in_a_series_of_headings_are_a_question(read, base, rng):
    ids = rng.integers(10_000, 99_999, (12, 2))
    with pytest.raises(ValueError, match=r"'V0' \(out of scale"):
        read(pd.DataFrame(np.c_[ids[:, 0], base.T]).add_prefix("V").to_csv(index=False), rows="words")
    table = pd.concat([base.T[base.index[:9]], pd.DataFrame(ids, base.columns).add_prefix("pos")], axis=1)
    assert_holds(next(answers(read, table.join(base.T[base.index[9:]]).to_csv())), base)


def test_a_bare_matrix_is_a_question(read, base):
    as_words, as_documents = answers(read, base.to_csv(header=False, index=False))
    assert (dense(as_documents), dense(as_words)) == (base.values.tolist(), base.T.values.tolist())


@pytest.mark.parametrize("n_docs", [3, 30])
def test_unordered_numbers_in_the_first_row_are_a_question(read, base, rng, n_docs):
    table = base[:n_docs].set_axis(rng.choice(90_000, n_docs, replace=False).astype(str))
    text = table.T.rename_axis("Organism").to_csv()
    with pytest.raises(ValueError, match="--header or --no-header"):
        read(text)
    assert_holds(read(text, header=True, rows="words"), table)
    assert read(text, header=False, rows="words", ignore="-").words[0] == "Organism"


def test_a_deep_sample_and_a_dominant_taxon_are_counted(read, base):
    table = base.set_axis([f"PD{i}a" for i in range(30)]).set_axis([f"OTU{j}" for j in range(12)], axis=1)
    table["OTU0"] = (table["OTU0"] + 1) * 100
    table.loc["PD3a"] = (table.loc["PD3a"] + 1) * 50
    assert_holds(read(table.T.rename_axis("Mutation Types").to_csv()), table)


def test_ids_name_the_rows(read, base, rng):
    genes = base.set_axis(rng.choice(90, 12, replace=False).astype(str), axis=1)
    assert_holds(read(genes.T.rename_axis("EntrezID").to_csv()), genes)
    table = base.set_axis(rng.choice(90_000, 30, replace=False).astype(str)).rename_axis("patient")
    assert_holds(read(table.to_csv()), table)
    left_out, counted = answers(read, table.assign(twice=2).to_csv())
    assert_holds(left_out, table)
    assert_holds(counted, table.assign(twice=2))


def test_summaries_are_left_out(read, base, rng):
    genes = base.rename(columns=str.upper)
    for name in ("__no_feature", "N_unmapped"):
        documents = read(genes.assign(**{name: rng.integers(200, 900, 30)}).T.to_csv(sep="\t"))
        assert_holds(documents, genes)
        assert name in " ".join(documents.notes)
    place = {"Chr": ["1", "X"] * 6, "Start": "5;90", "End": 99, "Strand": "+", "Length": range(20, 8, -1)}
    table = pd.concat([pd.DataFrame(place, genes.columns), genes.T], axis=1).rename_axis("Geneid")
    assert_holds(read("# Program:featureCounts v2.0; Command: x\n" + table.to_csv(sep="\t")), genes)


def test_two_columns_of_names(read, base):
    pairs = [(change, context) for change in ("T>A", "T>C", "T>G") for context in ("AA", "CG", "GT", "TT")]
    table = base.T.set_axis(pd.MultiIndex.from_tuples(pairs, names=["Type", "Context"]))
    assert_holds(read(table.to_csv()), base.set_axis([" ".join(pair) for pair in pairs], axis=1))


@pytest.mark.parametrize("first", ["id", "text", "sample"])
def test_r_tables_whatever_their_first_word(read, base, first):
    table = base.rename(columns={"blorp": first})
    assert_holds(read(table.to_csv(sep=" ", index_label=False)), table)


def test_unnamed_names_may_come_last(read, base):
    assert_holds(read(base.assign(**{"": base.index}).to_csv(index=False)), base)


@pytest.mark.parametrize("separator", ",\t; ")
def test_long_tables(read, base, tidy, separator):
    def read_frame(frame, **options):
        return read(frame.to_csv(sep=separator, **{"index": False, **options}), "long.txt")

    assert_holds(read_frame(tidy.assign(total=tidy.groupby("document")["n"].transform("sum"))), base)
    assert_holds(read_frame(tidy[["n", "word", "document"]].rename(columns=str.upper)), base)
    assert_holds(read_frame(tidy.loc[tidy.index.repeat(tidy["n"])].assign(n=1)), base)
    assert_holds(read_frame(tidy, header=False), base)
    ids = tidy.assign(document=tidy.index // 12 + 1, word=tidy.index % 12 + 1)
    assert dense(read_frame(ids, header=False)) == base.values.tolist()
    assert dense(read_frame(ids, header=["doc_id", "term_id", "value"])) == base.values.tolist()


def test_long_tables_name_words_that_differ_only_in_case(read):
    documents = read("sample,gene,count\na,Car,1\na,CAR,2\nb,Car,3\n")
    assert dense(documents) == [[1, 2], [3, 0]]
    assert "'Car', 'CAR'" in " ".join(documents.notes)


def test_doubtful_long_tables_are_a_question(read, base, tidy):
    for text in (
        tidy.to_csv(header=["who", "what", "times"]),
        tidy[["word", "document", "n"]].assign(Genus="x").to_csv(header=["OTU", "Sample", "Reads", "Genus"]),
        tidy[["word", "document", "n"]].sort_values("word").to_csv(header=False, index=False),
        tidy.sample(frac=1, random_state=0).to_csv(header=False, index=False),
    ):
        assert_holds(next(answers(read, text)), base)


def test_triples_of_codes_do_not_show_their_order(read, tidy):
    with pytest.raises(ValueError, match="--columns"):
        read(tidy.replace({"^doc": "K", "^([a-z])": "X"}, regex=True).to_csv(header=False, index=False))


def test_a_sample_id_may_repeat_in_the_header(read, base):
    names = [str(900 - 7 * i) for i in (*range(29), 0)]
    assert read(base.set_axis(names).T.rename_axis("#OTU ID").to_csv()).names == names


def test_advice_never_leaves_out_every_column(read):
    with pytest.raises(ValueError, match=r"count\. If these rows are metadata, pass --ignore name$"):
        read("doc,a,b\nname,x,y\nd1,1,2\nd2,0,3\n")


def test_rows_of_single_tokens(read, base, tidy):
    tokens = tidy.loc[tidy.index.repeat(tidy["n"]), ["document", "word"]]
    text = tokens.to_csv(index=False, header=["book", "form"])
    with pytest.raises(ValueError, match="--columns DOC WORD -"):
        read(text)
    assert_holds(read(text, columns=["book", "form", "-"]), base)


def test_a_size_line_above_triples_is_not_counted(read):
    text = "2 3 4\n1 1 5\n1 3 1\n2 2 2\n2 3 7\n"
    assert dense(read(text, columns=["1", "2", "3"])) == [[5, 0, 1], [0, 2, 7]]


def test_text_columns(read, base, posts, rng):
    assert_holds(read(posts.to_csv(index=False)), base)
    assert_holds(read(posts.to_csv(index=False), format="text"), base)
    assert_holds(read(posts.replace({" ": ',\n"'}, regex=True).to_csv()), base)
    alone = posts.set_index("id")["text"]
    assert dense(read(alone.rename(0).to_csv(index=False))) == dense(read(alone.to_csv()))
    assert dense(read(alone.str.replace(" ", "\n", 1).to_csv(index=False), "a.txt")) == dense(
        read(alone.to_csv())
    )
    liked = posts.assign(likes=rng.poisson(3, 30), shares=rng.poisson(3, 30)).to_csv(index=False)
    as_text, as_counts, _ = answers(read, liked)
    assert_holds(as_text, base)
    assert as_counts.words == ["likes", "shares"]


def test_excel(tmp_path, base, tidy):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        base.to_excel(book, sheet_name="wide", startrow=2, startcol=1)
        tidy.to_excel(book, sheet_name="long list")
    with pytest.raises(ValueError, match="--sheet wide or --sheet 'long list'"):
        read_corpus(tmp_path / "a.xlsx")
    for sheet in ("wide", "long list"):
        assert_holds(read_corpus(tmp_path / "a.xlsx", sheet=sheet), base)


def test_parquet(tmp_path, base, tidy, posts):
    pytest.importorskip("pyarrow")
    for frame in (base, base.T.astype(float), tidy, posts):
        frame.to_parquet(tmp_path / "a.parquet")
        assert_holds(read_corpus(tmp_path / "a.parquet"), base)
