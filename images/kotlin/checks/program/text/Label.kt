package com.example.text

fun label(line: String) = "→ $line ${line.length}"
