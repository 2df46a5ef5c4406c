# Installs one pinned source package. It enters the library by a rename, so whole or not at all.
install_cran <- function(name, version, sha256, mirror) {
  if (!nzchar(mirror)) mirror <- utils::findCRANmirror("src")
  archive <- file.path(tempdir(), paste0(name, "_", version, ".tar.gz"))
  options(timeout = 20)
  download <- function(folder) {
    address <- paste(sub("/$", "", mirror), folder, basename(archive), sep = "/")
    tryCatch(
      utils::download.file(address, archive, mode = "wb", quiet = TRUE),
      warning = function(condition) stop(conditionMessage(condition), call. = FALSE)
    )
  }
  # CRAN moves a version to its archive once a newer one is out.
  tryCatch(download("src/contrib"), error = function(e) {
    download(paste0("src/contrib/Archive/", name))
  })
  if (tools::sha256sum(archive) != sha256) {
    stop("the download does not have the pinned sha256", call. = FALSE)
  }
  staging <- file.path(tempdir(), "library")
  dir.create(staging)
  utils::install.packages(archive, lib = staging, repos = NULL, type = "source", quiet = TRUE)
  stopifnot(file.rename(file.path(staging, name), file.path(.Library, name)))
}
