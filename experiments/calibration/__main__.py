"""Run as `python -m topicrates.experiments.calibration TABLES_DIR POOL_DIR`."""

import sys
from pathlib import Path

from topicrates.experiments.calibration import verdicts

if __name__ == "__main__":
    tables = Path(sys.argv[1])
    tables.mkdir(parents=True, exist_ok=True)
    sys.exit(0 if verdicts.calibrate(tables) else 1)
