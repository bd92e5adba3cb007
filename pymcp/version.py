"""The package version. The R package carries the same one."""

__version__ = "0.1.0"
