"""Tile kernels for NVIDIA GPUs. Each module offers the same tile function as its CPU twin."""
