pub fn label(line: &str) -> String {
    format!("→ {line} {}", line.chars().count())
}
