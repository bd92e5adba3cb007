.state <- new.env(parent = emptyenv())

.fail <- function(...) {
  stop(errorCondition(paste0(...), class = "pymcpError"))
}

.environmentPython <- function(folder) {
  file.path(folder, if (.Platform$OS.type == "windows") "Scripts/python.exe" else "bin/python")
}

.findPython <- function() {
  # Old versions of reticulate can't start Python 3.12 or later.
  newest <- if (utils::packageVersion("reticulate") < "1.35") 11 else 20
  check <- sprintf("import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, %d))", newest)
  for (python in Sys.which(c("python3", "python", paste0("python3.", newest:11)))) {
    if (nzchar(python) && system2(python, c("-c", shQuote(check)), stderr = FALSE) == 0) {
      return(python)
    }
  }
  .fail(
    "found no Python ", if (newest == 11) "3.11, which this reticulate needs" else "3.11 or later",
    "; install one, or name it in `python`"
  )
}

#' Set up the Python side
#'
#' Installs the Python sources that came with this package, and what they need, into a virtual
#' environment of their own. Call it once, and again after upgrading the package.
#'
#' pymcp finds the environment `r-pymcp` by itself, unless you have chosen a Python through
#' `RETICULATE_PYTHON` or [reticulate::use_python()]. Then that one is used, and never changed.
#'
#' @param python The Python, 3.11 or later, to make the environment from. By default the first
#'   suitable one on the path.
#' @param extras Optional parts: `"plot"` for [writeReport()], `"cuda"` for a GPU.
#' @return The path of the environment's Python, invisibly.
#' \Sexpr[stage=build,results=hide]{pymcp:::.completeTarball()}
#' @examples
#' \dontrun{
#' installPymcp()
#' }
#' @export
installPymcp <- function(python = NULL, extras = "plot") {
  sources <- system.file("python", package = "pymcp")
  if (!dir.exists(file.path(sources, "pymcp"))) {
    .fail("this package lacks its Python sources; in a whole clone, run: R CMD INSTALL r-wrapper")
  }
  folder <- file.path(path.expand(reticulate::virtualenv_root()), "r-pymcp")
  if (nzchar(libraries <- Sys.getenv("LD_LIBRARY_PATH"))) {
    # R puts the system's folders here, where another Python would pick up the system's libpython.
    own <- grep("^(/usr)?/lib", strsplit(libraries, ":")[[1]], value = TRUE, invert = TRUE)
    withr::local_envvar(LD_LIBRARY_PATH = paste(own, collapse = ":"))
  }
  run <- function(command, ...) {
    if (system2(command, shQuote(c(...))) != 0) {
      .fail("setting up ", folder, " failed; the cause is printed above")
    }
  }
  own <- .environmentPython(folder)
  if (!is.null(python) || !file.exists(own)) {
    run(if (is.null(python)) .findPython() else python, "-m", "venv", "--clear", folder)
  }
  wanted <- if (length(extras)) paste0("[", paste(extras, collapse = ","), "]")
  run(own, "-m", "pip", "install", "--quiet", paste0(sources, wanted))
  message("pymcp is set up in ", folder, if (reticulate::py_available()) "; restart R to use it")
  invisible(own)
}

.howToInstall <- function() {
  if (!reticulate::py_available()) {
    return("run pymcp::installPymcp()")
  }
  paste0(
    "run pymcp::installPymcp() and restart R, without choosing another Python; or, to stay with ",
    "this one, run: ", shQuote(reticulate::py_config()$python), " -m pip install ",
    shQuote(system.file("python", package = "pymcp"))
  )
}

# Starts Python on first use. Only import() lets reticulate find the r-pymcp environment.
.bridge <- function() {
  if (is.null(.state$bridge)) {
    if (!nzchar(Sys.getenv("RETICULATE_USE_MANAGED_VENV"))) {
      # Else reticulate would download a Python of its own, which can't have pymcp.
      withr::local_envvar(RETICULATE_USE_MANAGED_VENV = "no")
    }
    missing <- function(error) {
      cause <- sub("\n.*", "", conditionMessage(error))
      .fail("pymcp's Python side is missing (", cause, "): ", .howToInstall())
    }
    found <- tryCatch(reticulate::import("pymcp")$`__version__`, error = missing)
    wanted <- as.character(utils::packageVersion("pymcp"))
    if (!identical(found, wanted)) {
      .fail("the R package is ", wanted, ", but its Python side is ", found, ": ", .howToInstall())
    }
    .state$bridge <- tryCatch(reticulate::import("pymcp.r.bridge"), error = missing)
  }
  .state$bridge
}

.showProgress <- function(line) {
  cat("\r", formatC(line, width = -60), if (!nzchar(line)) "\r", sep = "", file = stderr())
}

# Ctrl-C inside reticulate can crash R, so it waits until such a brief call has returned.
.whole <- function(code) suspendInterrupts(code)

# A stopped call may go on reading R's vectors for a moment, so they are kept until it has ended.
.finish <- function(call, sent, isInterrupted) {
  suspendInterrupts({
    .state$lent <- c(.state$lent, list(list(call = call, vectors = sent$vectors)))
    call$finish(isInterrupted)
    .state$lent <- Filter(function(loan) loan$call$is_borrowing(), .state$lent)
  })
}

# Calls a Python function. Arguments have R's names, and NULL leaves one to its Python default.
.python <- function(name, arguments) {
  arguments <- arguments[!vapply(arguments, is.null, logical(1))]
  if (!all(nzchar(names(arguments)))) {
    .fail("further arguments must be named")
  }
  names(arguments) <- chartr(".", "_", names(arguments))
  bridge <- .bridge()
  call <- .whole(bridge$Call())
  ended <- FALSE
  sent <- NULL
  on.exit(.finish(call, sent, !ended))
  sent <- .encode(arguments, call, mayShare = TRUE)
  .whole(call$start(name, sent$text, interactive() || isatty(stderr())))
  reply <- function(value) {
    text <- .encode(value, call)$text
    .whole(call$reply(text))
  }
  patience <- 0.1
  repeat {
    event <- jsonlite::parse_json(.whole(call$poll(patience)))
    # A long wait is spent in R, since reticulate may lose a Ctrl-C.
    patience <- if (event$kind %in% c("idle", "progress")) 0 else 0.1
    ended <- event$kind %in% c("result", "error")
    switch(event$kind,
      idle = Sys.sleep(0.01), # R looks for Ctrl-C here.
      progress = .showProgress(event$text),
      message = message(event$text),
      warning = warning(warningCondition(event$text, class = "pymcpWarning")),
      error = .fail(event$text),
      result = return(.decode(event$value, call)),
      tile = {
        tile <- sent$functions[[event$index]](unlist(event$genes), unlist(event$samples))
        reply(tile)
        rm(tile)
      },
      call = {
        data <- as.data.frame(t(.decode(event$value, call)), optional = TRUE)
        reply(.runOwnMethod(sent$functions[[event$index]], data))
      }
    )
  }
}

# Lets set.seed() govern Python's generator.
.seed <- function(seed) {
  if (is.null(seed)) sample.int(.Machine$integer.max, 1) else seed
}
