# A DelayedMatrix, such as an HDF5Array. pymcp/r/delayed.py asks for it a tile at a time.

.isDelayed <- function(x) {
  methods::is(x, "DelayedArray") && length(dim(x)) == 2
}

.asTiles <- function(x) {
  if (!DelayedArray::type(x) %in% c("double", "integer", "logical")) {
    .fail("the expression must hold numbers, not ", DelayedArray::type(x), " values")
  }
  isSparse <- DelayedArray::is_sparse(x)
  read <- function(genes, samples) {
    gc(full = FALSE) # Else the spent tiles would pile up.
    ranges <- IRanges::IRanges(c(genes[1], samples[1]), c(genes[2], samples[2]))
    viewport <- DelayedArray::ArrayViewport(dim(x), ranges)
    tile <- DelayedArray::read_block(x, viewport, as.sparse = isSparse)
    .asValues(if (isSparse) methods::as(tile, "CsparseMatrix") else tile)
  }
  chunk <- DelayedArray::chunkdim(x)
  list(
    read = structure(read, class = "pymcpReader"),
    chunk = if (is.null(chunk)) c(1, 1) else pmax(chunk, 1),
    length = DelayedArray::getAutoBlockLength("double")
  )
}
