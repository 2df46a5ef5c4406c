# Rscript added.R fetch NAME FOLDER MIRROR | install ARCHIVE | load NAME...
# An added package goes into the first library, and is loaded from there to prove that it works.
given <- commandArgs(TRUE)
library <- .libPaths()[1]
if (given[1] == "fetch") {
  options(warn = 1)
  got <- download.packages(given[2], given[3], repos = given[4], type = "source", quiet = TRUE)
  if (!nrow(got)) message("(CRAN's names are case-sensitive.)")
  # A mirror that is a folder leaves the file where it is.
  file.copy(got[dirname(got[, 2]) != given[3], 2], given[3])
  quit(status = as.integer(!nrow(got)))
} else if (given[1] == "install") {
  stopifnot(library != .Library)
  arguments <- c("INSTALL", "--no-docs", "-l", shQuote(c(library, given[2])))
  said <- suppressWarnings(tools::Rcmd(arguments, stdout = TRUE, stderr = TRUE))
  message(paste(said[!startsWith(said, "*")], collapse = " "))
  quit(status = attr(said, "status") %||% 0)
} else {
  present <- list.files(library)
  for (name in given[-1]) loadNamespace(c(present[tolower(present) == name], name)[1])
}
