source("text/label.R")

depth <- function(n) if (n == 0) 0L else 1L + depth(n - 1)

args <- commandArgs(trailingOnly = TRUE)
invisible(switch(args[1],
  echo = writeLines(label(readLines(file("stdin")))),
  devices = writeLines(readLines(file("/dev/stdin", raw = TRUE)), file("/dev/stdout", raw = TRUE)),
  args = writeLines(args[-1]),
  exit = {
    cat(strrep("0123456789\n", 20000))
    quit(status = 3)
  },
  raise = {
    cat("before\n")
    stop("boom")
  },
  hang = {
    cat("before\n")
    Sys.sleep(60)
  },
  hog = lapply(1:1000, function(i) numeric(2^20)),
  deep = writeLines(format(depth(as.integer(args[2])))),
  usual = {
    stopifnot(solve(diag(2))[1] == 1, coef(lm(dist ~ speed, cars))[2] > 0)
    plot(1:3)
    path <- tempfile()
    writeLines("scratch", path)
    writeLines(paste(format(.POSIXct(0, "Asia/Kolkata"), "%R"), round(sqrt(2), 3), readLines(path)))
  }
))
