import gzip
import shlex

import numpy as np
import pandas as pd
import pytest

from topicrates.simulate.readers import cells as read_cells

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
    assert dense(read(frame.to_csv(index=index, header=header))) == frame.to_numpy().tolist()


@pytest.mark.parametrize("transpose", [False, True])
def test_clear_metadata_is_left_out_and_named(read, frame, transpose):
    metadata = pd.DataFrame({"visit": np.arange(60) * 2 + 5, "traps": [49] * 57 + [20] * 3})
    table = pd.concat([metadata, frame], axis=1)
    text = (table.T if transpose else table).to_csv()
    documents = read(text)
    assert documents.words == list(frame)
    assert "'visit' (always rising), 'traps' (nearly constant)" in " ".join(documents.notes)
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
    ("a.csv", TABLE[:-5], "line 5 has 3 cells but the header has 5"),
    ("a.csv", TABLE + "d5,1,1,1,1,1\n", "line 6 has 6 cells"),
    ("a.csv", TABLE + "Total,9,9,9,9\n", "--ignore Total"),
    ("a.csv", "doc,word,count\n1,2,3\n1,4,1\n", "Pivot"),
    ("a.csv", TABLE + "Total,,100004,3,0\n", "line 6.*--ignore Total"),
    ("a.csv", TABLE.replace(",tax", ""), "one cell fewer"),
    ("a.csv", "3,NA,0,0\n1,2,0,1\n", "line 1, column '2'"),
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
