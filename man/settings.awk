# Puts the output of `cee settings`, the first file, in place of @SETTINGS@ in the second.
BEGIN { FS = "\t" }

NR == FNR {
	name = substr($1, 1, index($1, "=") - 1)
	value = substr($1, length(name) + 2)
	gsub(/,/, ",\\:", value)
	help = $2
	gsub(/`/, "\"", help)
	gsub(/\. /, ".\n", help)
	items = items ".It Ev " name " Ns =" (value == "" ? "" : " Ns Li " value) "\n" help "\n"
	next
}

$0 == "@SETTINGS@" { printf "%s", items; next }

{ print }
