"""Run as `python -m topicrates.experiments.calibration TABLES_DIR POOL_DIR`."""

import sys
from pathlib import Path

from topicrates.experiments.calibration import gates, searches, verdicts

if __name__ == "__main__":
    tables, pools = map(Path, sys.argv[1:])
    tables.mkdir(parents=True, exist_ok=True)
    sys.exit(
        0
        if all(
            [verdicts.calibrate(tables), gates.calibrate(tables, pools), searches.calibrate(tables, pools)]
        )
        else 1
    )
