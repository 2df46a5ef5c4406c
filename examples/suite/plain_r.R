# An adapter in R: Rscript plain_r.R CASES ANSWERS
# It answers each case by the case's own calls. Put your package's fit in their place.
invisible(lapply(c("survival", "mgcv"), library, character.only = TRUE))

answer <- function(case, data) {
  assign("data", data, globalenv()) # R's packages look a fit's data up again by its name.
  assign("fit", eval(str2lang(case$r_call), globalenv()), globalenv())
  eval(str2lang(case$r_table), globalenv())
}

folders <- commandArgs(trailingOnly = TRUE)
dir.create(folders[2], showWarnings = FALSE)
for (folder in list.dirs(folders[1], recursive = FALSE)) {
  case <- jsonlite::read_json(file.path(folder, "case.json"))
  rows <- read.csv(file.path(folder, "data.csv"), stringsAsFactors = TRUE)
  found <- try(answer(case, rows))
  if (inherits(found, "try-error")) next
  write.csv(found, file.path(folders[2], paste0(case$name, ".csv")))
}
