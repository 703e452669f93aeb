proc label {line} {
    return "→ $line [string length $line]"
}
