"""Public data sets, which ``data_manifests/`` describes and which are downloaded on first use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
