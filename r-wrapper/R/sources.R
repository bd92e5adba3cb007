# inst/python holds links to the clone's Python sources, and R copies what links lead to. Where
# git can't make links, as by default on Windows, it writes small text files instead, and the
# code here does the copying. It is in R because a configure script would need Rtools.

# Does nothing, and gives FALSE, unless `package` is in such a clone.
.copySources <- function(package, destination) {
  links <- file.path(package, "inst", "python")
  if (dir.exists(file.path(links, "pymcp")) || !dir.exists(file.path(package, "..", "pymcp"))) {
    return(FALSE)
  }
  names <- list.files(links)
  unlink(file.path(destination, names))
  all(file.copy(file.path(package, "..", names), destination, recursive = TRUE))
}

# R CMD build works on a copy that lies outside the clone, and tells no script where that came
# from. But it runs this from installPymcp's help page, and its own calls name both folders.
.completeTarball <- function() {
  folders <- unique(unlist(lapply(sys.frames(), get0, x = "pkgdir", inherits = FALSE)))
  copies <- folders[startsWith(basename(dirname(as.character(folders))), "Rbuild")]
  for (copy in copies) {
    for (original in setdiff(folders, copies)) {
      .copySources(original, file.path(copy, "inst", "python"))
    }
  }
}

# R CMD INSTALL runs this line once, in the package's folder, after it has copied inst/.
if (Sys.getenv("R_PACKAGE_NAME") == "pymcp") {
  invisible(.copySources(".", file.path(Sys.getenv("R_PACKAGE_DIR"), "python")))
}
