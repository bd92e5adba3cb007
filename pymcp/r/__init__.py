"""The Python side of the R package. Only text and bytes cross, which any reticulate can pass."""
