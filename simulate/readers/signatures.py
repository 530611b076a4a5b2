"""Formats that are not read: how each is known, and how to convert it."""

import codecs
import re
import zlib
from contextlib import suppress
from pathlib import Path

from topicrates.simulate.readers.base import first_bytes, plain_name

_EXPORT = "export the counts as CSV, or the texts as plain text"
_BIOM = "convert it with `biom convert -i FILE -o counts.tsv --to-tsv`"
_CSV = ".to_csv('corpus.csv', index=False)"
_R_DATA = rb"RD[AX]\d\n|X\n\0"
# Each format's name, suffixes, first bytes and conversion. The first that matches is taken.
_BINARY = [
    ("BIOM", "", rb'\x89HDF.*biom-format|\s*\{.*("matrix_type"|Biological Observation Matrix)', _BIOM),
    ("MATLAB", "", rb"MATLAB \d\.\d MAT", "write the matrix with `writematrix(full(X), 'counts.csv')`"),
    (
        "HDF5",
        ".h5 .hdf5 .loom",
        rb"\x89HDF",
        "for AnnData, pass --format h5ad; for Cell Ranger's, use "
        f"scanpy.read_10x_h5(FILE).write('counts.h5ad'); for BIOM, {_BIOM}",
    ),
    ("Feather", ".feather .arrow", rb"ARROW1|FEA1", f"convert it with pandas.read_feather(FILE){_CSV}"),
    ("R data", ".rds .rda .rdata", _R_DATA, "in R, load it and use write.csv or Matrix::writeMM"),
    (
        "NumPy",
        ".npy",
        rb"\x93NUMPY",
        "convert it with scipy.sparse.save_npz('counts.npz', scipy.sparse.csr_array(numpy.load(FILE)))",
    ),
    ("pickle", ".pkl .pickle .joblib", rb"\x80[\x02-\x05]", f"if you trust it, load it and {_EXPORT}"),
    ("PDF", ".pdf", rb"%PDF-", "extract its text with `pdftotext FILE`"),
    ("SQLite", ".sqlite", rb"SQLite format 3\0", _EXPORT),
    ("OpenDocument", ".ods .odt", rb"PK.{28}mimetypeapplication/vnd.oasis", _EXPORT),
    ("Word or RTF", ".docx .rtf", rb"\{\\rtf|PK\x03\x04.*word/document", "save it as plain text"),
    ("old Microsoft Office", ".xls", rb"\xd0\xcf\x11\xe0", "save it as .xlsx, CSV or plain text"),
    ("Excel under another name", "", rb"PK\x03\x04.*xl/(work|_rels|theme)", "end its name in .xlsx"),
    ("Parquet under another name", "", rb"PAR1\x15", "end its name in .parquet"),
    ("zip or tar", ".zip .tar .tgz", rb"PK\x03\x04|.{257}ustar", "unpack it"),
    ("Zstandard, 7z or RAR", ".zst .7z .rar", rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a", "unpack it"),
    ("gzip", "", rb"\x1f\x8b", "add .gz to its name"),
    ("bzip2", "", rb"BZh\d1AY", "add .bz2 to its name"),
    ("xz", "", rb"\xfd7zXZ", "add .xz to its name"),
]
# These are text, so --format may overrule them.
_STRUCTURED = [
    (
        "JSON",
        ".json .jsonl .ndjson",
        r'\s*(\[\s*)*\{\s*"[^"\n]*"\s*:|\s*(\[\s*)+("[^"\n]*"|[\d.]+)\s*,\s*["\d]',
        f"convert it with pandas.read_json(FILE){_CSV}, adding lines=True if each line is a record",
    ),
    ("XML or HTML", ".xml .html .htm", r"(?i)\s*<(\?xml|!doctype|html)|\s*<(\w+)[^<>]*>\s*<\w", _EXPORT),
    ("ARFF", ".arff", r"(?i)(\s*%[^\n]*\n)*\s*@relation\s", _EXPORT),
    ("VCF", ".vcf", r"##fileformat=VCF", "export a table of allele counts, as `plink --recode A` does"),
    (
        "FASTA or FASTQ",
        ".fa .fasta .fq .fastq",
        r"[>@][^\n]*\n([ACGTUN]{20}|[A-Za-z]{40})",
        "count its features first",
    ),
    ("BibTeX or RIS", ".bib .ris", r"\s*(@\w+\{|TY  - )", _EXPORT),
    ("GCT", "", r"#1\.[23]\s+\d+\t\d+", "remove its first two lines, which leaves a table"),
    ("Vowpal Wabbit", ".vw", r"([^|\n]{0,40}\|\S* [^\n]*\S:\d[^\n]*\n){2}", "write it as SVMlight"),
    (
        "lists of words with counts",
        "",
        r"(\S+\s)?([^\W\d][^\s:]*:\d+\s+){3}|\[\(\d+, [\d.]+\)",
        "write a long table, with a row for each document, word and count",
    ),
    ("a Git LFS pointer", "", r"version https://git-lfs", "fetch the file itself with `git lfs pull`"),
]


def refuse_other_formats(path: Path, encoding: str, what: str = "it", is_stated: bool = False) -> None:
    """Raise unless the file may be a corpus in text. `is_stated` says that the user has named its format."""
    head, suffix = first_bytes(path), "?" if is_stated else plain_name(path).suffix.lower()
    with suppress(zlib.error):  # R compresses its files, and their names do not say so
        inner = zlib.decompressobj(wbits=31).decompress(head, 8)
        head = inner if re.match(_R_DATA, inner) else head
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    kinds: list[tuple] = [(head, *kind) for kind in _BINARY]
    kinds += [] if is_stated else [(text, *kind) for kind in _STRUCTURED]
    for start, name, suffixes, pattern, conversion in kinds:
        if suffix in suffixes.split() or re.match(pattern, start, re.DOTALL):
            raise ValueError(f"{what} is in a format that is not read, {name}: {conversion}")
    is_wide = codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and not is_wide:
        raise ValueError(f"{what} starts with the byte-order mark of UTF-16: pass --encoding utf-16")
    check_no_nul(text, what)


def check_no_nul(text: str, what: str) -> str:
    if "\0" in text:
        raise ValueError(
            f"{what} holds NUL bytes. If it is text, pass --encoding utf-16-le, --encoding utf-16-be or "
            f"--encoding utf-32. Otherwise it is damaged or binary: {_EXPORT}"
        )
    return text
