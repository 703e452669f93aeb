let make line = Printf.sprintf "→ %s %d" line (Utf8.length line)
