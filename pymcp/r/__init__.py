"""The Python side of the R package. Only text crosses reticulate, so any version of it will do."""
