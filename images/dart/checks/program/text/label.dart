String label(String line) => '→ $line ${line.length}';
