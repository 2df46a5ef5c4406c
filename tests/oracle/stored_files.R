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
