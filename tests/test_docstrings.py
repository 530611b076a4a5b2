import doctest
import importlib
import pkgutil

import pytest


@pytest.mark.parametrize("folder", ["simulate", "estimators", "analysis"])
def test_examples_in_docstrings(folder):
    package = importlib.import_module(f"topicrates.{folder}")
    names = [module.name for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
