import std/unicode

func label*(line: string): string =
  "→ " & line & " " & $line.runeLen
