"""Gene networks from expression data, in seconds."""

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, because numba, pandas and
# anndata take seconds to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
