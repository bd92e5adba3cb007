# Takes a network, a table, a file, VIPER's regulon, or a named list of targets.
.asRegulons <- function(regulons) {
  if (methods::is(regulons, "DataFrame")) regulons <- as.data.frame(regulons)
  if (is.data.frame(regulons)) {
    return(.asTable(regulons))
  }
  if (!is.list(regulons)) {
    return(.asNetwork(regulons))
  }
  if (is.null(names(regulons))) .fail("a list of regulons must be named by its regulators")
  weights <- lapply(regulons, function(own) {
    if (is.list(own)) {
      own$tfmode * (if (is.null(own$likelihood)) 1 else own$likelihood)
    } else if (is.numeric(own) && !is.null(names(own))) {
      own
    } else {
      stats::setNames(rep(1, length(own)), .asText(own))
    }
  })
  .asTable(list(
    source = rep(names(weights), lengths(weights)),
    target = unlist(lapply(weights, names), use.names = FALSE),
    weight = unlist(weights, use.names = FALSE)
  ))
}

.withRegulons <- function(arguments) {
  arguments$regulons <- .asRegulons(arguments[["regulons"]])
  .withData(arguments)
}

#' Regulons, their activity, and the regulators of groups
#'
#' `regulons` cuts a network into each regulator's signed targets: those that pass the false
#' discovery rate, and are among its ten best or score near the best of both genes.
#' `similarRegulons` lists the pairs that are nearly the same, whose activities can't be told apart.
#'
#' `regulatorActivity` scores each regulator in each sample by the univariate linear model, as
#' decoupleR's `run_ulm` does. [addActivity()] stores the result.
#'
#' `rankRegulators` compares the level of each regulator's targets between cell types or conditions.
#' The test is across samples, or across donors with `replicate`, so correlated targets don't make
#' chance significant.
#'
#' @inheritParams inferNetwork
#' @param network A matrix of scores from [inferNetwork()], or the path of a network file.
#' @param regulators Give only these genes' regulons.
#' @param fdr Use only edges with at most this false discovery rate.
#' @param min.targets,max.targets Regulators with fewer targets are left out; and the most targets.
#' @param regulons A data frame of source, target and perhaps a signed weight, or its file; a named
#'   list of targets; VIPER's regulon; or a network.
#' @param normalize `"auto"` normalises counts and TPM and takes `log1p`, and leaves other values as
#'   they are; `"always"` takes the values for counts; or `"never"`.
#' @param ... The options of [readExpression()], `threads` and `verbose`.
#' @return `regulons`: a data frame of `source`, `target` and `weight`. `similarRegulons`: one of
#'   `first`, `second`, `shared` and `jaccard`. `regulatorActivity`: a matrix of regulators by
#'   samples. `rankRegulators`: a data frame of `group`, `regulator`, `score`, `p` and `fdr`, with
#'   the highest score first in each group; a regulator that is less active has a negative score.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' data <- simulateExpression(n.genes = 100, n.samples = 200)
#' found <- regulons(inferNetwork(data$expression, regulators = data$regulators))
#' regulatorActivity(data$expression, found)[1:3, 1:3]
#' head(rankRegulators(data$expression, found, rep(c("leaf", "root"), 100), reference = "leaf"))
#' @export
regulons <- function(network, regulators = NULL, fdr = 0.05, min.targets = 5, max.targets = 200) {
  arguments <- .arguments()
  .fromWeights("regulation:regulons", arguments)
}

#' @rdname regulons
#' @param min.jaccard List pairs that share at least this part of all their targets.
#' @export
similarRegulons <- function(regulons, min.jaccard = 0.3) {
  .python("similar_regulons", list(regulons = .asRegulons(regulons), min.jaccard = min.jaccard))
}

#' @rdname regulons
#' @export
regulatorActivity <- function(x, regulons, assay.type = NULL, min.targets = 5, normalize = "auto",
                              ...) {
  arguments <- .arguments()
  .python("regulation:activity", .withRegulons(arguments))
}

#' @rdname regulons
#' @param groupby,replicate Each sample's group, and its donor or animal: the name of a column of
#'   the samples' annotation, or a label for each sample. `"ident"` is Seurat's identity.
#' @param reference The group with which each other is compared. By default, all others together.
#' @param covariates Batches and continuous variables to adjust for: a formula such as
#'   `~ batch + age`, names of columns of the samples' annotation, or a data frame.
#' @param sample.table A data frame with a row for each sample, or its file, whose columns
#'   `groupby`, `replicate` and `covariates` may then name.
#' @export
rankRegulators <- function(x, regulons, groupby = NULL, reference = NULL, covariates = NULL,
                           replicate = NULL, sample.table = NULL, assay.type = NULL,
                           min.targets = 5, normalize = "auto", ...) {
  arguments <- .arguments()
  annotation <- .sampleAnnotation(x)
  if (is.data.frame(sample.table) || methods::is(sample.table, "DataFrame")) {
    annotation[names(sample.table)] <- .inOrderOf(x, as.data.frame(sample.table))
    arguments$sample.table <- NULL
  } else if (!is.null(sample.table)) {
    arguments$sample.table <- .path(sample.table)
  }
  isReadByPython <- .isPath(x) || .isPath(sample.table)
  arguments$groupby <- .asLabels(groupby, annotation, isReadByPython, "groupby")
  arguments$replicate <- .asLabels(replicate, annotation, isReadByPython, "replicate")
  arguments$reference <- if (!is.null(reference)) .asText(reference)
  arguments$covariates <- if (isReadByPython && inherits(covariates, "formula")) {
    I(all.vars(covariates))
  } else {
    .perSample(covariates, x, "covariates", annotation)
  }
  .python("rank_regulators", .withRegulons(arguments))
}

# Gives a table's rows for the columns of `x`: by row names or a column of names, else as they are.
.inOrderOf <- function(x, table) {
  if (.isPath(x)) .fail("with a file of expression, `sample.table` must be a file too")
  samples <- colnames(x)
  rowNames <- if (is.character(attr(table, "row.names"))) list(rownames(table))
  for (names in c(rowNames, Filter(Negate(is.numeric), table))) {
    if (length(samples) && all(samples %in% names) && !anyDuplicated(names)) {
      return(table[match(samples, names), , drop = FALSE])
    }
  }
  if (nrow(table) != ncol(x) || any(samples %in% unlist(c(rowNames, lapply(table, .asText))))) {
    .fail("`sample.table` must have one row for each sample")
  }
  table
}

#' Modules of genes
#'
#' `findModules` finds the communities of a network, by the Leiden algorithm. A gene stays only if
#' it is significantly correlated, with either sign, with the eigengene of the others.
#' [addModules()] stores the result.
#' `moduleTraits` correlates the eigengenes with the samples' traits.
#'
#' @inheritParams regulons
#' @param network A matrix of scores, or the path of a network file; best of all genes.
#' @param resolution More gives smaller modules, and less larger ones.
#' @param min.size The fewest genes of a module.
#' @param seed The seed of the Leiden algorithm.
#' @param ... The options of [readExpression()], and `verbose`.
#' @return `findModules`: a list of `table` (each `gene`; its `module`, from `"M1"` for the largest,
#'   or `"unassigned"`; and its `membership`, the correlation with that eigengene), `eigengenes`
#'   (samples by modules) and `hubs` (each module's five most central genes). `moduleTraits`: a data
#'   frame of `module`, `trait`, `correlation`, `p` and `fdr`.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' expression <- simulateExpression(n.genes = 200, n.samples = 200, seed = 1)$expression
#' modules <- findModules(inferNetwork(expression), expression)
#' head(modules$hubs)
#' head(moduleTraits(modules, data.frame(age = 1:200)))
#' @export
findModules <- function(network, x, assay.type = NULL, resolution = 1, min.size = 10, fdr = 0.05,
                        seed = 0, normalize = "auto", ...) {
  arguments <- .arguments()
  arguments$network <- .asNetwork(network)
  .python("regulation:modules", .withData(arguments))
}

#' @rdname findModules
#' @param eigengenes What `findModules` gave, or a matrix of samples by modules.
#' @param traits A data frame with a row for each sample, or its file. Labels, such as cell types,
#'   count as one trait for each level.
#' @export
moduleTraits <- function(eigengenes, traits) {
  if (is.list(eigengenes) && !is.data.frame(eigengenes)) eigengenes <- eigengenes$eigengenes
  eigengenes <- as.matrix(eigengenes)
  bySample <- t(eigengenes)
  if (identical(colnames(bySample), as.character(seq_len(ncol(bySample))))) {
    colnames(bySample) <- NULL # The expression had no names for them.
  }
  traits <- .perSample(traits, bySample, "traits")
  .python("module_traits", list(eigengenes = .asNamedMatrix(eigengenes), traits = traits))
}

.asNamedMatrix <- function(x) {
  .tagged("matrix",
    values = .numbers(x), rows = .names(.axisNames(x, 1)), columns = .names(.axisNames(x, 2))
  )
}
