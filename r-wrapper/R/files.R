#' Read and write files
#'
#' `readExpression` reads h5ad, h5mu, zarr, 10x, Matrix Market, loom, HDF5, GCT, GEO, `.exp`, Excel
#' and text tables, and reads a data frame as it would the same table in a file.
#' `readNetwork` reads a network file, a matrix or an edge table, and `readTruth` known edges.
#' `writeNetwork` writes a file whole or not at all. `writeReport` writes an offline HTML page.
#'
#' @param network A matrix of scores, or the path of a network file.
#' @param top The edges to list.
#' @param path A file.
#' @param genes.in `"rows"` or `"columns"`. By default rows, but the variables of an `.h5ad`.
#' @param layer The layer, sheet or genome, where a file has several.
#' @param use.raw Read an `.h5ad`'s `raw`.
#' @param missing `"error"`, `"drop_genes"`, `"drop_samples"` or `"impute"`.
#' @param decimal `"."` or `","`, for text whose decimal mark is ambiguous.
#' @param gene.names The column or attribute that names the genes.
#' @param samples The names of the samples to keep. No other column is then taken for a sample.
#' @param header Whether a text table's first line names its columns. By default its content
#'   decides.
#' @param genes.file,samples.file The files that name a Matrix Market file's genes and samples.
#' @return `readExpression`: a matrix of genes by samples, sparse if the file is. `readNetwork`: a
#'   matrix, sparse if the file lists edges. `readTruth`: a data frame. The writers: `path`,
#'   invisibly.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' network <- inferNetwork(simulateExpression(n.genes = 30)$expression)
#' path <- writeNetwork(network, tempfile(fileext = ".h5"))
#' identical(readNetwork(path), network)
#' @export
readExpression <- function(path, genes.in = NULL, layer = NULL, use.raw = FALSE, missing = "error",
                           decimal = NULL, gene.names = NULL, samples = NULL, header = NULL,
                           genes.file = NULL, samples.file = NULL) {
  arguments <- .arguments()
  .python("read_expression", .withData(c(list(x = path), arguments[-1]), inTiles = FALSE))
}

#' @rdname readExpression
#' @param directed For an edge table: whether an edge runs one way only.
#' @export
readNetwork <- function(path, directed = NULL) {
  .python("read_network", list(path = .path(path), directed = directed))
}

#' @rdname readExpression
#' @param truth Known edges; see [evaluateNetwork()].
#' @param minus.one What the label -1 means beside 0: `"unknown"` or `"edge"`.
#' @export
readTruth <- function(truth, minus.one = NULL) {
  .python("read_truth", list(truth = .asTruth(truth), minus.one = minus.one))
}

#' @rdname readExpression
#' @param format By default the suffix decides: `.h5` is the whole network, `.tsv`, `.csv` and
#'   `.xlsx` are edge tables, `.graphml` and `.sif` graphs. Others are `"matrix"`, `"relations"`,
#'   `"pyscenic"`, `"decoupler"`, `"viper"`, `"dream"` and `"beeline"`.
#' @param ... The choice of edges, as in [networkEdges()].
#' @export
writeNetwork <- function(network, path, format = NULL, ...) {
  .fromWeights("write", list(network = network, path = path.expand(path), format = format, ...))
  invisible(path)
}

#' @rdname readExpression
#' @param regulons,modules,ranked.regulators Data frames, or their files, to be explored with the
#'   network: of source, target and weight; of gene, module and membership; and of group,
#'   regulator, score, p and fdr.
#' @param title A line under the report's heading, such as what the data is.
#' @export
writeReport <- function(network, path, truth = NULL, top = 1000, regulons = NULL, modules = NULL,
                        ranked.regulators = NULL, title = NULL) {
  asResult <- function(x) {
    if (is.list(x) && is.data.frame(x[["table"]])) x <- x[["table"]]
    if (is.data.frame(x)) .asTable(x) else .path(x)
  }
  arguments <- list(
    network = network, path = path.expand(path), truth = .asTruth(truth), top = top,
    regulons = asResult(regulons), modules = asResult(modules),
    ranked.regulators = asResult(ranked.regulators), title = title
  )
  .fromWeights("report", arguments)
  invisible(path)
}
