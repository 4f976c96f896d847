# Prints the CPU seconds that coda takes from CODA's files, given as index and chains, to its tables.
library(coda)
files <- commandArgs(trailingOnly = TRUE)
diagnose <- function(chains) {
  list(summary(chains), effectiveSize(chains),
       gelman.diag(chains, autoburnin = FALSE, multivariate = FALSE))
}
invisible(diagnose(mcmc.list(mcmc(rnorm(100)), mcmc(rnorm(100)))))
used <- system.time(diagnose(mcmc.list(lapply(files[-1], read.coda, files[1], quiet = TRUE))))
cat(used[["user.self"]] + used[["sys.self"]], "\n")
