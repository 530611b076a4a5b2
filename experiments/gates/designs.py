"""The corpora on which the gates try an estimator."""

from typing import Any

Designs = dict[str, dict[str, Any]]

SHARED: dict[str, Any] = {"n_words": 200, "tokens_per_word": [200, 600, 1800, 5400]}
DESIGNS: Designs = {
    "flat": {"n_topics": 3, "doc_length": 100, "frequencies": "flat", "lengths": "equal"},
    "short": {"n_topics": 3, "doc_length": 20, "frequencies": "zipf", "lengths": "equal"},
    "long": {"n_topics": 4, "doc_length": 400, "frequencies": "zipf", "lengths": "equal"},
    "unequal": {"n_topics": 2, "doc_length": 100, "frequencies": "zipf", "lengths": "lognormal"},
    "by-topic": {"n_topics": 3, "doc_length": 100, "frequencies": "zipf", "lengths": "by-topic"},
}
SEED, REPLICATES = 1, 10


def designs_with(model: dict[str, Any]) -> Designs:
    """The designs, with the settings of `model` in place of their own. Of equal ones, the first stays."""
    shared = {
        name: value for name, value in SHARED.items() if name != "tokens_per_word" or "n_docs" not in model
    }
    designs: Designs = {}
    for name, own in DESIGNS.items():
        if (settings := shared | own | model) not in designs.values():
            designs[name] = settings
    return designs
