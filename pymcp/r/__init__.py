"""The Python side of the R package. Only text and raw bytes cross, which every reticulate can pass."""
