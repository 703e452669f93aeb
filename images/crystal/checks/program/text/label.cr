def label(line : String) : String
  "→ #{line} #{line.size}"
end
