"""`make bench`: time everything on one thread, and write the tables to the file named."""

import os
import platform
import sys
from pathlib import Path

import pandas as pd
import shapes
import targets
from threadpoolctl import threadpool_limits

from topicrates.analysis.tables import markdown_table


def main(path: Path) -> None:
    with threadpool_limits(1):
        rows = [*targets.in_process(), *targets.commands()]
        tables = {
            "Targets": pd.DataFrame(rows, columns=["what", "target", "median (range)"]),
            "Seconds by shape": shapes.by_shape(),
            "Memory": shapes.memory(),
            "Analysis": shapes.analysis(),
        }
    machine = f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}"
    sections = [f"## {title}\n\n{markdown_table(table)}" for title, table in tables.items()]
    text = "\n".join([f"# Benchmarks\n\nWritten by `make bench` on {machine}.\n", *sections])
    path.write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
