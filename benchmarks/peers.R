# Usage: Rscript peers.R SCORES.csv PACKAGE CURVE SE ESTIMATOR
# Prints the seconds to calibrate and score by EAP, or with another estimator to score alone.
arguments <- commandArgs(trailingOnly = TRUE)
scores <- read.csv(arguments[1])
curve <- arguments[3]
errors <- arguments[4] == "True"
estimator <- arguments[5]
n <- ncol(scores)
suppressMessages(library(arguments[2], character.only = TRUE))

by_mirt <- function() {
  type <- c(rasch = "Rasch", "2pl" = "2PL", "3pl" = "3PL", "3pl-chance" = "2PL")[[curve]]
  guess <- c(rasch = 0, "2pl" = 0, "3pl" = 0.15, "3pl-chance" = 0.25)[[curve]]
  model <- mirt(scores, 1, itemtype = type, guess = guess, quadpts = 61, SE = errors, verbose = FALSE)
  function(method) fscores(model, method = method)
}

by_tam <- function() {
  control <- list(nodes = seq(-6, 6, length.out = 61), progress = FALSE)
  model <- switch(curve,
    rasch = tam.mml(scores, control = control, verbose = FALSE),
    "2pl" = tam.mml.2pl(scores, control = control, verbose = FALSE),
    "3pl" = tam.mml.3pl(scores, guess = rep(0.2, n), est.guess = seq_len(n), control = control, verbose = FALSE),
    tam.mml.3pl(scores, guess = rep(0.25, n), control = control, verbose = FALSE))
  if (errors && curve %in% c("rasch", "2pl")) capture.output(tam.se(model))  # the 3PL has its own
  function(method) switch(method,
    EAP = model$person$EAP,
    WLE = tam.wle(model, progress = FALSE),
    ML = tam.wle(model, WLE = FALSE, progress = FALSE))
}

fitting <- system.time(score <- if (arguments[2] == "mirt") by_mirt() else by_tam())[["elapsed"]]
scoring <- system.time(score(if (estimator == "none") "EAP" else estimator))[["elapsed"]]
cat(if (estimator == "none") fitting + scoring else scoring, "\n")
