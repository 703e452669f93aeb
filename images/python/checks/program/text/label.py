def label(line):
    return f"→ {line} {len(line)}"
