# The data in R's own files, without any of the code that they may hold.

# A list of the file's objects. load() is avoided, as it binds them to names, and a promise runs
# once its name is used. After its first line, a workspace is a serialized pairlist.
read_serialized <- function(path, is_workspace) {
  connection <- file(path, "rb")
  attached <- search()
  on.exit({
    close(connection)
    # R attaches a package that an object refers to, and it would mask functions of later jobs.
    for (name in setdiff(search(), attached)) detach(name, character.only = TRUE)
  })
  if (is_workspace && !grepl("^RD[ABX][23]$", readLines(connection, 1), useBytes = TRUE)) {
    stop("it was not written by save(). A file of saveRDS() must end in .rds")
  }
  # R warns of the environments of absent packages, which only functions and models need.
  objects <- without_warning("[.]GlobalEnv", list(readRDS(connection)))
  if (is_workspace) {
    stopifnot(typeof(objects[[1]]) %in% c("pairlist", "NULL"))
    objects <- as.vector(objects[[1]], "list")
  }
  without_code(objects)
}

# In a list and all its parts and attributes, NULL takes the place of functions, calls, promises
# and environments, with their active bindings. A promise can hide anywhere, and only its type is
# asked: to assign it to a name, or to dispatch on an object that holds it, could run it.
without_code <- function(parts, depth = 8) {
  attributes(parts) <- list(names = names(parts))
  data_types <- c("logical", "integer", "double", "complex", "character", "raw", "list", "S4")
  types <- vapply(parts, typeof, "")
  parts[!types %in% data_types | depth == 0] <- list(NULL)
  for (at in which(types == "list" | lengths(lapply(parts, attributes)) > 0)) {
    if (depth > 0) parts[[at]] <- object_without_code(parts[[at]], depth - 1)
  }
  parts
}

object_without_code <- function(object, depth) {
  about <- as.list(attributes(object))
  # attributes() spells out automatic row names, which would then pass for the user's own.
  about["row.names"] <- list(.row_names_info(object, 0L))
  is_s4 <- isS4(object)
  attributes(object) <- NULL
  if (is.list(object)) object <- without_code(object, depth)
  attributes(object) <- Filter(Negate(is.null), without_code(about, depth))
  if (is_s4) asS4(object) else object
}
