"""A file that names the words: one on each line, or each beside its id."""

from itertools import zip_longest
from pathlib import Path

import pandas as pd

from topicrates.simulate.readers.base import read_lines
from topicrates.simulate.readers.names import is_number
from topicrates.simulate.readers.signatures import refuse_other_formats


def read_vocabulary(path: Path, encoding: str) -> tuple[list[str], int | None]:
    """The words in the order of their ids, and the first id if the file states it."""
    refuse_other_formats(path, encoding, what=f"the vocabulary {path.name}")
    lines = read_lines(path, encoding)
    for separator in ("\t", ",", ";", None):
        rows = [[cell.strip().strip('"') for cell in line.split(separator)] for line in lines if line] or [[]]
        # The first line may be a header, or gensim's number of documents.
        body = rows if len(rows[0]) > 1 and any(map(is_number, rows[0])) else rows[1:]
        columns = [column for column in zip_longest(*body, fillvalue="") if 2 * column.count("") < len(body)]
        numbers = [column for column in columns if 2 * sum(map(is_number, column)) > len(body)]
        names = [column for column in columns if column not in numbers]
        # 'OTU 1' and 'OTU 2' are names, and not one word with two ids.
        if not (numbers and names) or (separator is None and len(set(names[0])) < len(body)):
            continue
        for column in numbers:
            ids = pd.to_numeric(list(column), errors="coerce").tolist()
            is_complete = sorted(ids) in (list(range(len(ids))), list(range(1, len(ids) + 1)))
            if is_complete and all(names[0]) and len(set(map(len, body))) == 1:
                return [word for _, word in sorted(zip(ids, names[0], strict=True))], int(min(ids))
        raise ValueError(
            f"the vocabulary {path.name} has a column of numbers, but not lines of `id TAB word` with "
            "each id from 0 or 1 once. Give those, or only the words, in order"
        )
    if "" in lines:
        raise ValueError(f"line {lines.index('') + 1} of the vocabulary {path.name} is empty")
    return lines, None
