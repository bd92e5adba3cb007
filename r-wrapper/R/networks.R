#' A network's edges
#'
#' `networkEdges` lists edges best first: an undirected pair once, and a self-pair never.
#' `explainEdge` finds a pair's strongest indirect path and its bottleneck. `differentialEdges`
#' lists the edges that only one of two networks has. `networkParameters` says how one was made.
#'
#' @param network,first,second A matrix of scores, or the path of a network file.
#' @param top Keep this many edges.
#' @param top.per.regulator Keep this many for each regulator.
#' @param min.weight Keep scores of at least this.
#' @param fdr Keep edges whose direct association has at most this false discovery rate.
#' @param regulators,genes Keep only edges from, and to, these genes. In an undirected network,
#'   `genes` alone keeps the edges among them.
#' @return `networkEdges`: a data frame of `source`, `target`, `weight` (the score) and, as far as
#'   the network has them, `direct`, `correlation`, `sign`, `support`, `fdr`, `stability` and
#'   `known`.
#'   `differentialEdges`: a data frame. The others: a list.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' network <- inferNetwork(simulateExpression(n.genes = 30)$expression, method = "mcp")
#' edges <- networkEdges(network, top = 5)
#' explainEdge(network, edges$source[1], edges$target[1])$path
#' @export
networkEdges <- function(network, top = NULL, top.per.regulator = NULL, min.weight = NULL,
                         fdr = NULL, regulators = NULL, genes = NULL) {
  arguments <- .arguments()
  .fromWeights("edges", arguments)
}

#' @rdname networkEdges
#' @param source,target Two genes.
#' @param path.length By default the network's own.
#' @export
explainEdge <- function(network, source, target, path.length = NULL) {
  arguments <- .arguments()
  .fromWeights("explain", arguments)
}

#' @rdname networkEdges
#' @export
differentialEdges <- function(first, second, top = NULL, fdr = NULL) {
  networks <- list(first = .asNetwork(first), second = .asNetwork(second))
  .dotted(.python("differential_edges", c(networks, list(top = top, fdr = fdr))))
}

#' @rdname networkEdges
#' @export
networkParameters <- function(network) {
  if (.isPath(network)) network <- readNetwork(network)
  details <- .details(network)
  if (is.null(details)) list() else .parameters(details)
}

.parameters <- function(details) {
  text <- gsub(": NaN", ": null", details$parameters, fixed = TRUE)
  .dotted(jsonlite::parse_json(text, simplifyVector = TRUE))
}

#' Pass a network to other packages
#'
#' `addNetwork` stores edges in a `SingleCellExperiment`'s `rowPair`, the score first and an
#' undirected pair once; or as a data frame in a Seurat object's `misc`. `asIgraph` makes
#' a graph, and `asRegulon` a regulon for VIPER.
#'
#' @param network A matrix of scores, or the path of a network file. For `addNetwork`, also a data
#'   frame from [inferEdges()], and for `asRegulon` one from [regulons()].
#' @param x A `SingleCellExperiment` or Seurat object.
#' @param name The name under which it is stored.
#' @param ... The choice of edges, as in [networkEdges()].
#' @return `addNetwork`: `x`. `asIgraph`: a graph. `asRegulon`: for each regulator, its targets'
#'   `tfmode` (the sign, times one less the false discovery rate) and `likelihood` (the score over
#'   that regulator's largest).
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' data <- simulateExpression(n.genes = 50, n.samples = 200)
#' network <- inferNetwork(data$expression, regulators = data$regulators)
#' str(asRegulon(network, top.per.regulator = 5)[[1]])
#' @export
addNetwork <- function(x, network, name = "mcp", ...) {
  .checkHolder(x)
  isTable <- is.data.frame(network) && identical(names(network)[c(1, 2)], c("source", "target"))
  if (isTable && ...length()) .fail("edges are chosen from a matrix, not from a data frame")
  edges <- if (isTable) network else networkEdges(network, ...)
  genes <- .namesInResult(x, unique(c(edges$source, edges$target)))
  absent <- setdiff(c(edges$source, edges$target), genes)
  if (length(absent)) {
    .fail("`x` lacks ", length(absent), " of the network's genes, such as '", absent[1], "'")
  }
  if (.isSeurat(x)) {
    x@misc[[name]] <- edges
    return(x)
  }
  hits <- S4Vectors::SelfHits(match(edges$source, genes), match(edges$target, genes), nrow(x))
  S4Vectors::mcols(hits) <- S4Vectors::DataFrame(edges[-c(1, 2)])
  SingleCellExperiment::rowPair(x, name) <- hits
  x
}

#' @rdname addNetwork
#' @export
asIgraph <- function(network, ...) {
  if (.isPath(network)) network <- readNetwork(network)
  directed <- .fromWeights("is_directed", list(network = network))
  igraph::graph_from_data_frame(networkEdges(network, ...), directed = directed)
}

#' @rdname addNetwork
#' @export
asRegulon <- function(network, ...) {
  edges <- if (is.data.frame(network) && !...length()) {
    .python("regulation:viper_regulons", list(regulons = .asRegulons(network)))
  } else {
    .fromWeights("edges_for", list(network = network, format = "pyviper", ...))
  }
  byRegulator <- split(edges, factor(edges$regulator, unique(edges$regulator)))
  regulon <- lapply(byRegulator, function(own) {
    list(tfmode = stats::setNames(own$mor, own$target), likelihood = own$likelihood)
  })
  structure(regulon, class = "regulon")
}
