activity <- regulatorActivity(planted, plantedRegulons)
ranking <- function(...) rankRegulators(planted, plantedRegulons, ..., verbose = FALSE)

test_that("activity is the t-value of lm, from regulons in any form", {
  own <- plantedRegulons[plantedRegulons$source == "G21", ]
  weights <- numeric(nrow(planted))
  weights[match(own$target, rownames(planted))] <- own$weight
  expected <- summary(lm(planted[, "S7"] ~ weights))$coefficients[2, "t value"]
  expect_equal(activity["G21", "S7"], expected, tolerance = 1e-5)
  expect_equal(regulatorActivity(planted, asRegulon(plantedRegulons)), activity, tolerance = 1e-5)
  expect_equal(regulatorActivity(Matrix::Matrix(planted, sparse = TRUE), plantedRegulons), activity)
  whole <- regulatorActivity(planted, plantedNetwork, verbose = FALSE)
  expect_equal(whole[rownames(activity), ], activity, tolerance = 1e-5)
  sets <- list(A = paste0("G", 1:8), B = paste0("G", 2:9))
  expect_identical(rownames(regulatorActivity(planted, sets)), c("A", "B"))
  expect_identical(similarRegulons(sets)$shared, 7L)
})

test_that("regulators are ranked, however the design is given", {
  ranked <- ranking(plantedCells$condition, "ctrl", plantedCells["age"], plantedCells$donor)
  expect_named(ranked, c("group", "regulator", "score", "p", "fdr"))
  expect_identical(ranked$regulator[1], "G1")
  expect_lt(ranked$fdr[1], 0.01)
  expect_equal(ranking("condition", "ctrl", ~age, "donor", plantedCells[120:1, ]), ranked)
  file <- tempfile(fileext = ".csv")
  utils::write.csv(plantedCells, file)
  expect_equal(ranking("condition", "ctrl", ~age, "donor", file), ranked)
  expect_identical(ranking(plantedCells$condition == "drug", FALSE)$group[1], "TRUE")
  expect_error(ranking("kind"), "the samples have no annotation 'kind'")
  expect_error(ranking("condition", sample.table = plantedCells[-1, ]), "one row for each sample")
})

test_that("modules are found, and related to traits", {
  modules <- findModules(plantedNetwork, planted, verbose = FALSE)
  expect_identical(rle(modules$table$module)$lengths, c(20L, 20L, 20L, 30L))
  expect_identical(nrow(modules$hubs), 15L)
  traits <- moduleTraits(modules, plantedCells[120:1, c("condition", "age")])
  expected <- cor(modules$eigengenes, cbind(plantedCells$condition == "drug", plantedCells$age))
  expect_equal(traits$correlation, as.vector(t(expected)))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_equal(unname(plotModuleTraits(traits)), unname(expected))
})

test_that("the plots draw what they are given, and leave the device as it was", {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  margins <- graphics::par("mai")
  expect_identical(nrow(plotRegulons(plantedRegulons, "G1", top = 4)$edges), 4L)
  means <- plotActivity(activity, plantedCells$condition, "G1")
  expect_equal(means[, "drug"], mean(scale(activity["G1", ])[61:120]), tolerance = 1e-5)
  expect_identical(plotRegulators(ranking(plantedCells$condition), "drug")$regulator[1], "G1")
  expect_identical(graphics::par("mai"), margins)
})

test_that("regulators are kept beside the chosen genes, unless they are excluded", {
  network <- quietly(planted, regulators = c("G1", "G50", "G60"), subset.row = 1:9, exclude = "G60")
  expect_identical(dimnames(network), list(c("G1", "G50"), paste0("G", c(1:9, 50))))
  rownames(planted)[2] <- "G1"
  chosen <- function(rows) colnames(suppressWarnings(quietly(planted, subset.row = rows)))
  expect_identical(chosen(c(1, 3, 4)), c("G1", "G3", "G4"))
  expect_identical(chosen(c("G1", "G3")), c("G1", "G1-1", "G3"))
})
