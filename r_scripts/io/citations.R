# What the authors of R and of its packages ask to have cited: a row for each reference.
citations <- function(packages) {
  is_of_r <- function(name) identical(utils::packageDescription(name)$Priority, "base")
  stack_rows(lapply(c("base", Filter(Negate(is_of_r), packages)), function(name) {
    references <- suppressWarnings(utils::citation(name))
    bibtex <- lapply(references, function(one) paste(utils::toBibtex(one), collapse = "\n"))
    # R's text marks italics as _this_, and a bold volume as *12*.
    text <- gsub("\\s+", " ", format(references, style = "text"))
    text <- gsub("(?<= )([_*])(.+?)\\1(?=[,.( ])", "\\2", text, perl = TRUE)
    new_table(
      package = if (name == "base") "R" else name,
      version = utils::packageDescription(name)$Version,
      reference = text, bibtex = unlist(bibtex)
    )
  }))
}
