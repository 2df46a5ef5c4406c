# Lints all R code. The definitions call one another across files, so they are attached first.
definitions <- attach(NULL, name = "rparity")
shared <- list.files("r_scripts", "[.]R$", recursive = TRUE, full.names = TRUE)
shared <- shared[!basename(shared) %in% c("added.R", "cran.R", "which.R")] # These are programs.
shared <- c(shared, "tests/support/emit.R", "tests/repairs/proof.R")
for (each in unlist(lapply(shared, parse))) {
  do.call(delayedAssign, list(as.character(each[[2]]), each[[3]], definitions, definitions))
}
# What the differential test's files take from one another. The product's code must not find these.
of_oracles <- new.env()
for (each in unlist(lapply(Sys.glob("tests/differential/*.R"), parse))) {
  if (is.name(each[[2]])) assign(as.character(each[[2]]), function(...) NULL, of_oracles)
}
definitions$model <- list() # Each script binds its own.
files <- list.files(
  c("r_scripts", "tests", "benchmarks", "tools", "examples"), "[.]R$",
  recursive = TRUE, full.names = TRUE
)
linters <- lintr::linters_with_defaults(line_length_linter = lintr::line_length_linter(100))
linted <- function(files) unlist(lapply(files, lintr::lint, linters = linters), recursive = FALSE)
is_oracle <- startsWith(files, "tests/differential/")
lints <- linted(files[!is_oracle])
attach(of_oracles)
lints <- c(lints, linted(files[is_oracle]))
for (lint in lints) print(lint)
cat(length(files), "R files,", length(lints), "lints\n")
quit(status = length(lints) > 0)
