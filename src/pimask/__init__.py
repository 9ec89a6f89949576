"""The pimask engine. No module in this package is public: use the `pimask` command."""

__version__ = "0.1.0"
