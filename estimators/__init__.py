"""Topic estimators with scikit-learn's interface: counts in, topics out."""

import lazy_loader

# The public names are in __init__.pyi. Each loads when first used, so that processes start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
