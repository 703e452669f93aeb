label(line) = "→ $line $(length(line))"
