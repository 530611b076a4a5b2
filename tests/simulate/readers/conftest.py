import pytest

from topicrates.simulate.readers import read_corpus


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="corpus.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(tmp_path / name, **options)

    return write_and_read


@pytest.fixture
def vocabulary(tmp_path):
    (tmp_path / "vocab.x.txt").write_text("year\nNA\nid\ntax\n")
    return tmp_path / "vocab.x.txt"
