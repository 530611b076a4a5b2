"""A file that names the words: one on each line, or each beside its id."""

from pathlib import Path

from topicrates.simulate.readers.base import read_lines
from topicrates.simulate.readers.signatures import refuse_other_formats


def read_vocabulary(path: Path, encoding: str) -> tuple[list[str], int | None]:
    """The words in the order of their ids, and the first id if the file states it."""
    refuse_other_formats(path, encoding, what=f"the vocabulary {path.name}")
    lines = read_lines(path, encoding)
    if "" in lines:
        raise ValueError(f"line {lines.index('') + 1} of the vocabulary {path.name} is empty")
    for separator in ("\t", ",", ";", None):
        rows = [[cell.strip().strip('"') for cell in line.split(separator)] for line in lines]
        # The first line may be a header, or gensim's number of documents.
        body = rows if len(rows[0]) == len(rows[-1]) and any(map(str.isdecimal, rows[0])) else rows[1:]
        columns = list(zip(*body, strict=False))
        numbers = [column for column in columns if all(map(str.isdecimal, column))]
        names = [column for column in columns if column not in numbers]
        # 'OTU 1', 'OTU 2' are names, and not one word with two ids.
        if not (numbers and names) or (separator is None and len(set(names[0])) < len(body)):
            continue
        for column in numbers:
            ids = list(map(int, column))
            is_complete = min(ids) <= 1 and sorted(ids) == list(range(min(ids), min(ids) + len(ids)))
            if is_complete and all(len(row) == len(columns) for row in body):
                return [word for _, word in sorted(zip(ids, names[0], strict=True))], min(ids)
        raise ValueError(
            f"the vocabulary {path.name} has a column of numbers, but not lines of `id TAB word` with "
            "each id from 0 or 1 once. Give those, or only the words, in order"
        )
    return lines, None
