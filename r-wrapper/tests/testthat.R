library(testthat)
library(pymcp)

test_check("pymcp")
