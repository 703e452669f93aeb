function Get-Label([string]$Line) {
    "→ $Line $($Line.Length)"
}
