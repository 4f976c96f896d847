#!/usr/bin/env Rscript
# load_posterior.R RUN.h5 [STEP_SIZE]: R-hat and ESS of a run, by the packages hdf5r and posterior.
# Without a step size it takes the one with the most ESS for each evaluation.

read_mcsweep <- function(path, step_size = NA) {
  file <- hdf5r::H5File$new(path, "r")
  on.exit(file$close_all())
  group <- file[["posterior"]]
  grid <- if (group$exists("step_size")) group[["step_size"]]$read()
  step <- if (length(grid) <= 1) 1 else which.max(file[["curve/ess_per_eval"]]$read())
  if (!is.na(step_size)) step <- match(step_size, grid)
  stopifnot("the file has no such step size" = !is.na(step))

  # R sees the axes reversed, so the step size comes last.
  at_step <- function(dataset) {
    index <- lapply(dataset$dims, seq_len)
    if (length(grid)) index[[length(index)]] <- step
    array(dataset$read(index), head(dataset$dims, length(index) - (length(grid) > 0)))
  }
  # Past its count, a chain of an unfinished run holds zeros, not draws.
  done <- as.numeric(at_step(file[["chain_stats/draws_done"]]))
  groups <- intersect(c("posterior", "log_likelihood", "posterior_predictive"), names(file))
  paths <- unlist(lapply(groups, function(name) file.path(name, names(file[[name]]))))
  variables <- Filter(function(path) !file[[path]]$attr_exists("CLASS"), paths)
  arrays <- lapply(variables, function(path) {
    name <- basename(path)
    x <- aperm(at_step(file[[path]]))
    shape <- dim(x)[-(1:2)]
    indices <- do.call(paste, c(expand.grid(lapply(shape, seq_len)), sep = ","))
    labels <- if (length(shape)) paste0(name, "[", indices, "]") else name
    x <- array(x, c(dim(x)[1:2], length(labels)), list(NULL, NULL, labels))
    x <- x[done > 0, seq_len(min(done[done > 0])), , drop = FALSE]
    posterior::as_draws_array(aperm(x, c(2, 1, 3)))
  })
  do.call(posterior::bind_draws, arrays)
}

if (sys.nframe() == 0) {
  arguments <- commandArgs(trailingOnly = TRUE)
  draws <- read_mcsweep(arguments[1], as.numeric(arguments[2]))
  result <- posterior::summarise_draws(draws, posterior::default_convergence_measures())
  write.csv(data.frame(lapply(result, as.vector)), row.names = FALSE)
}
