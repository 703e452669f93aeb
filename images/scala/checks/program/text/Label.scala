package example.text

def label(line: String) = s"→ $line ${line.length}"
