func label(_ line: String) -> String {
    "→ \(line) \(line.count)"
}
