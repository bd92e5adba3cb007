# Python works out what a plot shows (pymcp/regulation/pictures.py), and these only draw it.

.red <- "#d55e00"
.blue <- "#0072b2"
.grey <- "#888888"
.ink <- "#333333"
.small <- 0.8

.inches <- function(names, cex = .small) {
  max(graphics::strwidth(names, "inches", cex = cex))
}

# Gives the size at which so many names fit side by side.
.fitting <- function(count, inches) {
  max(min(.small, inches / count / graphics::par("cin")[2] * 1.25), 0.2)
}

.asTypedTable <- function(table) {
  if (!is.data.frame(table)) .fail("`table` must be a data frame")
  .tagged("frame", columns = .asSampleTable(as.list(table)))
}

.heatMap <- function(values, limit, label, marks = NULL, title = NULL) {
  device <- graphics::par("fin")
  bottom <- min(0.7 * .inches(colnames(values)) + 0.35, device[2] / 2)
  left <- max(.inches(rownames(values)), 0.6 * .inches(colnames(values)[1])) + 0.25
  old <- graphics::par(mai = c(bottom, min(left, device[1] / 2), 0.4, 1.1), xpd = NA)
  on.exit(graphics::par(old))
  colours <- grDevices::hcl.colors(101, "RdBu", rev = TRUE)
  shade <- function(value) colours[round(50 * pmax(pmin(value / limit, 1), -1)) + 51]
  graphics::plot.new()
  graphics::plot.window(c(0, ncol(values)), c(nrow(values), 0), xaxs = "i", yaxs = "i")
  columns <- col(values)
  rows <- row(values)
  graphics::rect(columns - 1, rows - 1, columns, rows, col = shade(values), border = NA)
  size <- .fitting(nrow(values), graphics::par("pin")[2])
  graphics::text(-graphics::xinch(0.06), rows[, 1] - 0.5, rownames(values), adj = 1, cex = size)
  graphics::text(columns[1, ] - 0.5, nrow(values) - graphics::yinch(0.08), colnames(values),
    adj = 1, srt = 45, cex = .fitting(ncol(values), 0.7 * graphics::par("pin")[1])
  )
  if (!is.null(marks)) {
    ink <- ifelse(abs(values) > 0.55 * limit, "white", .ink)
    graphics::text(columns - 0.5, rows - 0.5, marks, col = ink, cex = size)
    graphics::mtext(title, line = 0.4, cex = .small)
  }
  x <- ncol(values) + graphics::xinch(c(0.15, 0.3, 0.36, 0.9))
  y <- seq(0.75, 0.25, length.out = 102) * nrow(values)
  graphics::rect(x[1], y[-102], x[2], y[-1], col = colours, border = NA)
  graphics::text(x[3], y[c(1, 51, 102)], signif(c(-limit, 0, limit), 2), adj = 0, cex = .small)
  graphics::text(x[4], y[51], label, srt = 90, cex = .small)
  invisible(values)
}

.drawEdges <- function(edges) {
  edges <- edges[rev(seq_len(nrow(edges))), ]
  across <- edges$x_end - edges$x
  up <- edges$y_end - edges$y
  gap <- graphics::xinch(ifelse(edges$to_regulator == 1, 0.32, 0.06))
  share <- pmax(1 - gap / sqrt(across^2 + up^2), 0.5)
  colours <- grDevices::adjustcolor(ifelse(edges$sign > 0, .red, .blue), 0.75)
  for (sign in intersect(c(1, -1), edges$sign)) {
    own <- edges$sign == sign
    graphics::arrows(
      edges$x[own], edges$y[own], (edges$x + share * across)[own], (edges$y + share * up)[own],
      length = if (sign > 0) 0.08 else 0.04, angle = if (sign > 0) 20 else 90,
      col = colours[own], lwd = 0.5 + 2 * edges$strength[own]^2
    )
  }
}

#' Plot regulons, activity, ranked regulators and modules
#'
#' * `plotRegulons`: some regulators with their strongest targets, and every edge among those genes.
#'   An arrow is a positive weight, and a bar a negative one.
#' * `plotActivity`: the regulators' mean activity in each group, in standard deviations.
#' * `plotRegulators`: a group's most raised and most lowered regulators.
#' * `plotModuleTraits`: the correlation of each module with each trait.
#'
#' @param regulons As for [regulatorActivity()].
#' @param regulators The regulators to show. By default the first five regulons, or each group's
#'   most raised activities.
#' @param top How many targets for each regulator; regulators for each group; or regulators at each
#'   end of the ranking.
#' @return What is drawn, invisibly.
#' @examplesIf nzchar(Sys.getenv("PYMCP_EXAMPLES")) || interactive()
#' data <- simulateExpression(n.genes = 100, n.samples = 200)
#' found <- regulons(inferNetwork(data$expression, regulators = data$regulators))
#' groups <- rep(c("leaf", "root"), 100)
#' plotRegulons(found)
#' plotActivity(regulatorActivity(data$expression, found), groups)
#' plotRegulators(rankRegulators(data$expression, found, groups), "leaf")
#' @export
plotRegulons <- function(regulons, regulators = NULL, top = 10) {
  chosen <- .geneNames(regulators, NULL, "regulators", FALSE)
  asked <- list(regulons = .asRegulons(regulons), regulators = chosen, top = top)
  layout <- .python("regulation:regulon_layout", asked)
  own <- layout$nodes[layout$nodes$is_regulator == 1, ]
  targets <- layout$nodes[layout$nodes$is_regulator == 0, ]
  old <- graphics::par(mai = c(0.4, 0, 0, 0), xpd = NA)
  on.exit(graphics::par(old))
  graphics::plot.new()
  half <- min(graphics::par("pin")) / 2
  size <- .fitting(nrow(targets), 4 * half)
  reach <- 1.06 * half / max(half - .inches(layout$nodes$name, size), half / 2)
  graphics::plot.window(c(-reach, reach), c(-reach, reach), asp = 1)
  .drawEdges(layout$edges)
  graphics::points(targets$x, targets$y, pch = 19, cex = 0.6, col = .ink)
  for (row in seq_len(nrow(targets))) {
    x <- targets$x[row]
    y <- targets$y[row]
    graphics::text(1.05 * x, 1.05 * y, targets$name[row],
      adj = c(x < 0, 0.5), srt = atan(y / x) * 180 / pi, cex = size
    )
  }
  width <- graphics::strwidth(own$name, font = 2, cex = .small) / 2 + graphics::xinch(0.05)
  height <- graphics::yinch(0.1)
  graphics::rect(own$x - width, own$y - height, own$x + width, own$y + height, col = "white")
  graphics::text(own$x, own$y, own$name, font = 2, cex = .small)
  graphics::legend(0, graphics::par("usr")[3],
    c("rises with it", "falls with it", "regulator", "target"),
    col = c(.red, .blue, .ink, .ink), lty = c(1, 1, NA, NA), pch = c(62, 124, 0, 19),
    horiz = TRUE, xjust = 0.5, bty = "n", cex = .small, text.width = graphics::xinch(0.85)
  )
  invisible(layout)
}

#' @rdname plotRegulons
#' @param activity From [regulatorActivity()].
#' @param groupby A label for each sample.
#' @export
plotActivity <- function(activity, groupby, regulators = NULL, top = 3) {
  means <- .python("regulation:group_means", list(
    scores = .asNamedMatrix(t(as.matrix(activity))),
    groupby = .asLabels(groupby, NULL, TRUE, "groupby"),
    regulators = .geneNames(regulators, NULL, "regulators", FALSE), top = top
  ))
  .heatMap(means$values, means$limit, "Mean activity (SD)")
}

#' @rdname plotRegulons
#' @param table From [rankRegulators()] or [moduleTraits()].
#' @param group The group to show, where the table has several.
#' @param fdr Regulators with a higher false discovery rate are grey.
#' @export
plotRegulators <- function(table, group = NULL, top = 10, fdr = 0.05) {
  group <- if (!is.null(group)) .asText(group)
  asked <- list(table = .asTypedTable(table), group = group, top = top, fdr = fdr)
  shown <- .python("regulation:ranking_ends", asked)
  colours <- ifelse(shown$is_significant == 1, ifelse(shown$score < 0, .blue, .red), .grey)
  old <- graphics::par(mai = c(0.9, .inches(shown$regulator) + 0.3, 0.5, 1.5), xpd = NA)
  on.exit(graphics::par(old))
  middles <- graphics::barplot(rev(shown$score),
    horiz = TRUE, col = rev(colours), border = NA, main = shown$group[1],
    xlim = range(pretty(c(0, shown$score))), xlab = "Difference in the targets' level (score)"
  )
  corners <- graphics::par("usr")
  graphics::text(corners[1] - graphics::xinch(0.1), middles, rev(shown$regulator),
    adj = 1, cex = .fitting(nrow(shown), graphics::par("pin")[2])
  )
  graphics::segments(0, corners[3], 0, corners[4], col = .ink)
  graphics::legend(corners[2], corners[4], c("more active", "less active", paste("FDR above", fdr)),
    fill = c(.red, .blue, .grey), border = NA, bty = "n", cex = .small
  )
  invisible(shown[names(shown) != "is_significant"])
}

#' @rdname plotRegulons
#' @export
plotModuleTraits <- function(table) {
  grid <- .python("regulation:trait_grid", list(table = .asTypedTable(table)))
  .heatMap(grid$correlations, 1, "Correlation with the eigengene", grid$stars, grid$key)
}
