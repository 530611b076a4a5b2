import os
from pathlib import Path

import numpy as np
import pytest
from helpers import MINE
from hypothesis import settings
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")
threadpool_limits(1)  # the tests already run on every core


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def outside_data():
    folder = os.environ.get("TOPICRATES_TEST_DATA")
    if not folder:
        pytest.skip("TOPICRATES_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def kos(outside_data):
    docs, words, counts = np.loadtxt(outside_data / "corpora/docword.kos.txt.gz", skiprows=3, dtype=int).T
    return csr_array((counts, (docs - 1, words - 1)))


@pytest.fixture
def study(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "my_settings.py").write_text("FLOOR = 1")

    def write(estimators="'mine.py:fit', 'topic-score'", n_docs="100, 200", replicates=2, top="", tail=""):
        text = f"{top}\nreplicates = {replicates}\nestimators = [{estimators}]\n"
        (tmp_path / "study.toml").write_text(f"{text}[model]\nn_words = 60\nn_docs = [{n_docs}]\n{tail}")
        return tmp_path / "study.toml"

    return write
