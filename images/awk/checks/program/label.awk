function label(line) { return "→ " line " " length(line) }
