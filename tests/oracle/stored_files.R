# Writes files for the tests to read, and emits each as its bytes.
emit_file <- function(name, write) {
  write(name)
  emit(name, as.integer(readBin(name, "raw", file.size(name))))
}
survey <- data.frame(
  y = c(1.5, 3, 2, 5, 4, 6.25, NA, 7),
  day = as.Date("2024-01-30") + c(0, 1, 3, 4, 9, 11, 12, 20),
  town = c("Тверь", "Genève", "", "Тверь", "None", "None", "Genève", "Тверь")
)
codes <- c(3, 1, 2, 3, 1, 2, 9, 9)
answers <- c(low = 1, medium = 2, high = 3, refused = 9)
survey$answer <- haven::labelled(codes, answers, label = "How satisfied?")
survey$age <- haven::labelled(c(20, 30, 999, 41, 52, 33, 27, 60), c(unknown = 999))
emit_file("survey.dta", function(path) haven::write_dta(survey, path))
emit_file("survey.sav", function(path) haven::write_sav(survey, path))
emit_file("survey.zsav", function(path) haven::write_sav(survey, path, compress = "zsav"))
emit_file("survey.rds", function(path) saveRDS(survey, path))
emit("by answer", coef(lm(y ~ haven::as_factor(answer), survey, subset = codes != 9)))
emit("by day", coef(lm(y ~ day, survey)))

declared <- data.frame(answer = haven::labelled_spss(codes, answers, na_values = 9))
emit_file("declared.sav", function(path) haven::write_sav(declared, path))
emit_file("declared.rds", function(path) saveRDS(declared, path))

emit_file("esoph.rds", function(path) saveRDS(esoph, path))
emit_file("mtcars.rds", function(path) saveRDS(mtcars, path))
emit_file("mtcars.csv", function(path) write.csv2(mtcars, path))
emit_file("mtcars.txt", function(path) write.table(mtcars, path))
emit_file("mtcars.tsv", function(path) write.table(mtcars, path, sep = "\t", dec = ","))
from_sas <- system.file("examples", "iris.sas7bdat", package = "haven")
emit_file("iris.sas7bdat", function(path) file.copy(from_sas, path))
emit_file("model.rds", function(path) saveRDS(lm(mpg ~ wt, mtcars), path))

emit_file("mtcars.xpt", function(path) haven::write_xpt(mtcars, path))
emit_file("xz.rds", function(path) saveRDS(esoph, path, compress = "xz"))

coded <- data.frame(
  y = c(0, 4, 10, 20, 0, 4, 10, 20),
  dose = haven::labelled(rep(c(0, 2, 5, 10), 2), c(none = 0, low = 2, mid = 5, high = 10)),
  cured = haven::labelled(c(1, 2, 2, 1, 2, 1, 1, 1), c(Yes = 1, No = 2)),
  job = haven::labelled(rep(c(1, 8, 9, 1), 2), c(nurse = 1, other = 8, other = 9)),
  spent = hms::hms(c(0, 30, 3600, 5400, 108000, 1, 2, 3)),
  seen = as.POSIXct("2024-01-31 09:30:00", tz = "UTC") + 0:7
)
emit_file("coded.sav", function(path) haven::write_sav(coded, path))
emit_file("coded.dta", function(path) haven::write_dta(coded, path))
emit_file("coded.rds", function(path) saveRDS(coded, path))
emit_file("coded.csv", function(path) write.csv(haven::as_factor(coded), path, row.names = FALSE))
emit("cured", coef(glm(I(unclass(cured) == 1) ~ y, binomial, coded)))

odd <- data.frame(
  y = c(1, 2, 4, 3),
  g = addNA(factor(c("a", NA, "b", "a"))),
  tokyo = as.POSIXct("2024-01-31 09:30:00", tz = "Asia/Tokyo"),
  id = bit64::as.integer64("9007199254740992") + 0:3
)
emit_file("odd.rds", function(path) saveRDS(odd, path))
emit("by NA level", coef(lm(y ~ g, odd)))

kaiser <- carData::OBrienKaiser
kaiser$named <- kaiser$treatment
contrasts(kaiser$named, 1) <- cbind(trend = c(-1, 0, 1))
emit_file("kaiser.rds", function(path) saveRDS(kaiser, path))
sparse <- data.frame(g = factor(c("a", "b")))
contrasts(sparse$g) <- contr.sum(2, sparse = TRUE)
emit_file("sparse.rds", function(path) saveRDS(sparse, path))

model <- lm(mpg ~ wt, mtcars)
emit_file("one.rda", function(path) save(esoph, model, file = path, compress = "xz"))
emit_file("text.rda", function(path) save(esoph, file = path, ascii = TRUE))
emit_file("old.rda", function(path) save(esoph, file = path, version = 2, compress = "bzip2"))
emit_file("none.RData", function(path) save(model, codes, file = path))
emit_file("many.RData", function(path) save(mtcars, esoph, odd, kaiser, survey, file = path))
emit("mpg by wt", coef(model))
twice <- stats::setNames(coded[c("dose", "cured")], c("q", "q"))
emit_file("twice.rds", function(path) saveRDS(twice, path))
emit("unique names", make.unique(c("q", "y", "q", "q.1", "q")))

# Code that stops whoever runs it, wherever a file can hold some.
lazy <- new.env()
delayedAssign("promise", stop("the code ran"), assign.env = lazy)
save(list = "promise", envir = lazy, file = "lazy", eval.promises = FALSE, compress = FALSE)
promised <- as.list(unserialize(readBin("lazy", "raw", 1e4)[-(1:5)]))
lazy$active <- structure(new.env(), class = "data.frame")
makeActiveBinding("y", function() stop("the code ran"), lazy$active)
lazy$attaching <- as.environment(paste0("package:", library(splines)[1]))
y <- c(1, 2, 4)
attributes(y) <- stats::setNames(promised, "label")
g <- c(1, 1, 2)
attributes(g) <- stats::setNames(promised, "labels")
lazy$d <- structure(
  c(list(y = y, g = g, inner = c(promised, 1, 2)), promised),
  class = "data.frame", row.names = c(NA, -3L), active = lazy$active
)
emit_file("code.RData", function(path) {
  save(list = ls(lazy), envir = lazy, file = path, eval.promises = FALSE)
})
emit_file("code.rds", function(path) saveRDS(lazy$d, path))
emit_file("active.rds", function(path) saveRDS(lazy$active, path))
load("code.RData", loaded <- new.env())
label <- attr(readRDS("code.rds")$y, "label")
emit("in plain R", c(
  tryCatch(loaded$promise, error = conditionMessage),
  tryCatch(loaded$active[["y"]], error = conditionMessage),
  tryCatch(label, error = conditionMessage)
))

spaced <- data.frame(town = c("New York", "a \"b\"", "Rome"), y = c(1.5, NA, 3), n = 4:6)
emit_file("quoted.txt", function(path) write.table(spaced, path, row.names = FALSE))
emit_file("bare.txt", function(path) write.table(longley, path, quote = FALSE))
emit_file("commas.txt", function(path) write.table(longley[-1], path, quote = FALSE, dec = ","))
emit_file("printed.txt", function(path) capture.output(print(longley, width = 200), file = path))
emit_file("typed.txt", function(path) {
  writeLines(c("# Towns, as typed", "town  y n ", "'New York' 1.5 4", " Rome 3   6  "), path)
})
for (name in c("quoted.txt", "bare.txt", "commas.txt", "printed.txt", "typed.txt")) {
  found <- read.table(name, header = TRUE, dec = if (name == "commas.txt") "," else ".")
  emit(paste(name, "names"), names(found))
  emit(paste(name, "numbers"), unlist(Filter(is.numeric, found), use.names = FALSE))
  if (!is.null(found$town)) emit(paste(name, "towns"), found$town)
}
