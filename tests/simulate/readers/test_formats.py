import gzip
import io
import pickle
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

TEXT = "the café is open\nthe shop is shut\n"


def written(write):
    write(stream := io.BytesIO())
    return stream.getvalue()


def write_zip(stream):
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("a.txt", TEXT)


OTHERS = {
    "BIOM": '{"id": "x", "format": "Biological Observation Matrix 1.0.0", "data": []}',
    "lines=True": '{"text": "one two"}\n{"text": "two three"}\n',
    "JSON": '[\n "one two",\n "two three"\n]',
    "XML": "<corpus>\n<doc>one two</doc>\n</corpus>",
    "ARFF": "% note\n@RELATION words\n",
    "BibTeX": "@article{key,\n title = {Some plain words in a row}\n}\n",
    "GCT": "#1.2\n1\t2\nName\tDescription\ta\tb\nx\tna\t1\t2\n",
    "words with counts": "fig:2 pear:1 plum:4\nfig:1\n",
    "not recognised.*'0120": "0120100210001001020\n" * 4,
    "MATLAB": written(lambda stream: savemat(stream, {"X": np.eye(2)})),
    "NumPy": written(lambda stream: np.save(stream, np.eye(2))),
    "zip": written(write_zip),
    "pickle": pickle.dumps([1]),
    "HDF5": b"\x89HDF\r\n\x1a\n\0",
    "Feather": b"ARROW1\0\0",
    "R data": gzip.compress(b"X\n\0\0\0\3"),
    "PDF": "%PDF-1.7\nsome words\n",
    r"add \.gz": gzip.compress(TEXT.encode()),
    "NUL bytes": b"some\0\0\0\0 words",
    "holds NUL": TEXT.encode().replace(b"p ", b"\0 "),
    "--encoding utf-16$": TEXT.encode("utf-16"),
    "--encoding utf-16-le": TEXT.encode("utf-16-le"),
    "--encoding utf-16-be": TEXT.encode("utf-16-be"),
    "not recognised.*--format text": "a=1;b=2 {x}\nc=3;d=4 {y}\n",
}


@pytest.mark.parametrize("message", OTHERS)
def test_other_formats_are_refused_by_name_whatever_the_suffix(read, message):
    with pytest.raises(ValueError, match=message):
        read(OTHERS[message], "corpus.txt")


@pytest.mark.parametrize("start", ["[1] ", "[2020, May] ", "<b>so</b> ", "PK ", "10:30 ", "> "])
def test_prose_that_starts_like_another_format_is_read(read, start):
    assert "café" in read(start + TEXT * 3, "corpus.txt").words


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
def test_the_encoding_is_used_as_given(read, encoding):
    assert "café" in read(TEXT.encode(encoding), "corpus.txt", encoding=encoding).words


def test_a_decoding_error_names_the_line_and_the_flag(read):
    with pytest.raises(ValueError, match=r"line 5001 .*--encoding"):
        read(b"plain words\nwords plain\n" * 2500 + TEXT.encode("cp1252"), "corpus.txt")
    with pytest.raises(ValueError, match="--encoding ansi2"):
        read(TEXT, "corpus.txt", encoding="ansi2")
