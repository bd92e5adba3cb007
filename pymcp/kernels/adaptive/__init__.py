"""The kernels of adaptive partitioning MI."""
