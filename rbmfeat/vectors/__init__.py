"""Word vectors: training them with a word RBM, reading other people's, and looking words up."""

import lazy_loader

# As in the package above: parsing needs the vectors, and not what trains them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
