# As library(). A worker has rparity's definitions on the search path, where they must stay first.
use_package <- function(name) {
  for (each in c("graphics", "grDevices", "methods", name)) library(each, character.only = TRUE)
  if (match("rparity", search(), 0) > 2) {
    definitions <- detach("rparity")
    attach(definitions, name = "rparity", warn.conflicts = FALSE) # nolint
  }
  options(plain_options)
}
