package text

class Label {
    static String of(String line) { "→ $line ${line.size()}" }
}
