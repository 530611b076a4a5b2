"""Keep one fit in a file, and run it again: `python -m topicrates.experiments.gates.replay FILE`.

The file is a pickle, since an estimator may be a closure or a notebook's function that has no other form.
"""

import pickle
import shlex
import sys
import tempfile
from pathlib import Path

import cloudpickle

from topicrates.experiments.metrics.trial import match_topics
from topicrates.experiments.replicate.task import FIT_STREAM, Task, draw
from topicrates.simulate.population import Population


def replay_line(task: Task) -> str:
    """Save a task of one method, and give the shell command that replays it."""
    with tempfile.NamedTemporaryFile(prefix="topicrates-fit-", suffix=".pickle", delete=False) as file:
        pickle.dump([str(Path(folder).resolve()) for folder in sys.path], file)
        cloudpickle.dump(task, file)
    return shlex.join([sys.executable, "-m", __name__, file.name])


def replay(path: str) -> str:
    """The fit runs in this process, so that its exception reaches a debugger."""
    with Path(path).open("rb") as file:
        sys.path[:] = pickle.load(file)
        task: Task = pickle.load(file)
    counts, population, _ = draw(task)
    assert isinstance(population, Population)
    topics = task.methods[0].fit(counts, task.model, population.truth, task.rng(FIT_STREAM))[1]
    return f"l1 = {match_topics(topics, population.truth.topics)[2]:.6g}"


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        print("Give the file that a failed gate named. If it is gone, run the test again.", file=sys.stderr)
        sys.exit(2)
    print(replay(sys.argv[1]))
