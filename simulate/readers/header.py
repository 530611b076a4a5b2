"""Find a table's header, below any title."""

from dataclasses import replace

import numpy as np

from topicrates.simulate.readers.base import listed, numbered
from topicrates.simulate.readers.cells import HEAD_ROWS, Grid
from topicrates.simulate.readers.names import ID, is_number, name_pattern, says


def split_header(grid: Grid, has_header: bool | None, notes: list[str]) -> Grid:
    """The rows below the header, and the columns that are in use. Without a header, they are numbered."""
    codes = grid.codes[:HEAD_ROWS].toarray()
    head, numeric = grid.cells[codes], grid.numeric[codes]
    filled = (head != "").sum(axis=1)
    full = (filled > 1) & (2 * filled >= filled.max()) | (filled == filled.max())
    at = int((full | (head[:, 0] == "") & (filled + 1 == filled.max())).argmax())
    is_last_text = numeric.any(axis=1)[1:] > numeric.any(axis=1)[:-1]
    # A subtitle such as "Exported,today" is followed by a fuller row without numbers.
    while at + 2 < len(head) and filled[at] < filled[at + 1] and head[at, 0] and is_last_text[at + 1]:
        at += 1
    if (short := grid.lines[:at][numeric[:at].sum(axis=1) * 2 > np.maximum(filled[:at], 2)]).size:
        raise ValueError(f"line {short[0]} has numbers, but fewer cells than the rows below it")
    if at + 1 == len(head):
        raise ValueError(f"there are no rows after line {grid.lines[at]}")
    notes += [f"Skipped the title above line {grid.lines[at]}."] * (at > 0)
    grid = grid.take(slice(at, None))
    used = np.flatnonzero(grid.count(grid.cells != ""))
    grid, head, numeric = grid.take(columns=used), head[at:, used], numeric[at:, used]
    header, body, line = head[0], grid.take(slice(1, None)), grid.lines[0]
    first, last = body.column(0), body.column(len(header) - 1)
    if not header[-1] and 2 * (last != "").sum() < len(last):
        raise ValueError(f"line {body.lines[(last != '').argmax()]} has more cells than line {line}")
    if header[0] and not header[-1]:
        is_name_last = numeric[1:, 0].all() and not numeric[1:, -1].any() and first[0] != "1"
        if first.is_unique and not is_name_last:
            header, numeric[0] = np.roll(header, 1), np.roll(numeric[0], 1)  # R gives row names no heading
        elif numeric[1:, -1].any():
            raise ValueError(f"the header on line {line} has one cell fewer than the rows below it")
    if _is_header(header, head[1:], numeric) if has_header is None else has_header:
        return replace(body, header=header)
    notes.append(f"There is no header: line {line} was counted, and columns are numbered.")
    return replace(grid, header=np.array(numbered(len(header)), dtype=object))


def _is_header(row: np.ndarray, below: np.ndarray, numeric: np.ndarray) -> bool:
    """Whether the first row names the columns. Asks if its numbers may be ids as well as counts."""
    numbers = row[numeric[0]]
    are_distinct = len(set(numbers)) >= 0.9 * len(numbers)  # a sample may be listed twice
    if not are_distinct and 2 * len(numbers) > len(row):
        return False
    if list(row) == [str(j) for j in range(len(row))] and not numeric[1:].any(axis=0).all():
        return True  # pandas numbers unnamed columns from 0, even those of texts
    if not row[0] or says(row[0], ID) or (numeric[1:].any(axis=0) & ~numeric[0] & (row != "")).any():
        return True
    stems = [name_pattern(cell) for cell in (row[0], *below[:, 0])]
    if not numbers.size:
        is_prose = all(len(cell.split()) > 3 for cell in row)
        return not (is_prose or stems[0] in stems[1:] or (below == row)[:, row != ""].any())
    # Numbers head columns when they run on, like ids and years, or stand beside the one name of its kind.
    steps = np.diff([int(cell) for cell in numbers if cell.isdecimal()])
    is_odd = len(stems) > 3 and "0" not in stems[0] and all("0" in stem for stem in stems[1:])
    is_run = (len(steps) > 1 and (steps == 1).all()) or (len(steps) > 5 and (steps > 0).all())
    # The first row of a long table, such as 1, 2, 3, can run on by chance.
    if is_odd or (is_run and not (len(row) == 3 and is_number(row[0]) and row[0] != "0")):
        return True
    # Over five counts would seldom all differ, and counts would have no more digits than those below them.
    digits = max(map(len, below[:, numeric[0]].ravel()))
    if are_distinct and (len(numbers) > 5 or min(map(len, numbers)) > digits):
        raise ValueError(
            f"does the first row ({listed(list(row), 3)}) hold names or counts? Pass --header or --no-header"
        )
    return False
