label <- function(line) paste("→", line, nchar(line))
