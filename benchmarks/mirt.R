# Usage: Rscript mirt.R SCORES.csv ITEMTYPE TOLERANCE OUT.csv
suppressMessages(library(mirt))
arguments <- commandArgs(trailingOnly = TRUE)
scores <- read.csv(arguments[1])
seconds <- system.time({
  model <- mirt(scores, 1, itemtype = arguments[2], quadpts = 61, SE = FALSE,
                TOL = as.numeric(arguments[3]), verbose = FALSE)
  abilities <- fscores(model, method = "EAP")
})[["elapsed"]]
items <- data.frame(coef(model, simplify = TRUE)$items, seconds = seconds)
write.csv(items, arguments[4], row.names = FALSE)
