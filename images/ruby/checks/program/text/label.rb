def label(line) = "→ #{line} #{line.length}"
