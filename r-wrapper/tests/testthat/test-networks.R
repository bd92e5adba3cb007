whole <- quietly(expression)
sparse <- quietly(expression, top = 60)

test_that("a network prints as a summary", {
  for (network in list(whole, sparse)) {
    printed <- capture.output(network)
    expect_lt(length(printed), 12)
    expect_match(printed[1], "consensus network of 30 x 30 genes, from 80 samples")
  }
})

test_that("a selection stays sparse", {
  expect_s4_class(sparse, "dgCMatrix")
  expect_identical(networkEdges(sparse), networkEdges(whole, top = 60))
  expect_identical(readNetwork(writeNetwork(whole, tempfile(fileext = ".h5"), top = 60)), sparse)
  table <- readNetwork(writeNetwork(sparse, tempfile(fileext = ".tsv")), directed = FALSE)
  expect_s4_class(table, "dgCMatrix")
  expect_equal(networkEdges(table), networkEdges(sparse), tolerance = 1e-6)
  expect_equal(networkEdges(sparse * 2)$weight, 2 * networkEdges(sparse)$weight)
  expect_false(igraph::is_directed(asIgraph(sparse)))
})

test_that("subsetting keeps signs and false discovery rates", {
  genes <- rownames(whole)[c(20:12, 1:9)]
  for (network in list(whole, sparse)) {
    expect_identical(networkEdges(network[genes, rev(genes)]), networkEdges(network, genes = genes))
    expect_identical(
      networkEdges(network[genes, ]["G7", , drop = FALSE]), networkEdges(network, regulators = "G7")
    )
    expect_identical(network["G7", ], as.matrix(network)["G7", ])
    expect_identical(network[2], as.matrix(network)[2])
  }
})

test_that("changed scores carry nothing of the network that they came from", {
  a <- quietly(expression, method = "aracne")
  b <- quietly(expression, method = "clr")
  expect_identical(a + b, b + a)
  expect_identical(nrow(networkEdges(a + b)), 435L)
  expect_identical(nrow(networkEdges(pmax(a, b))), 435L)
  a[] <- b
  expect_identical(networkEdges(a), networkEdges(as.matrix(b)))
})

test_that("other packages take a network as the matrix that it is", {
  plain <- as.matrix(whole)
  expect_identical(names(attributes(plain)), c("dim", "dimnames"))
  expect_identical(as.data.frame(whole), as.data.frame(plain))
  expect_identical(as(whole, "CsparseMatrix"), as(plain, "CsparseMatrix"))
  expect_equal(Matrix::Matrix(whole), Matrix::Matrix(plain))
  expect_identical(summary(whole), summary(plain))
  expect_equal(as.matrix(whole %*% sparse), plain %*% as.matrix(sparse))
  graph <- igraph::graph_from_adjacency_matrix(whole, mode = "undirected", weighted = TRUE)
  expect_equal(igraph::ecount(graph), sum(plain > 0) / 2)
})
