module Text

let label (line: string) = $"→ {line} {line.Length}"
