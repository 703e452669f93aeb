# Runs as each interpreter starts.

# Tcl's own limit is 1,000 nested calls.
interp recursionlimit {} 250000

# Packages are also found in /app, and beside a main file that is in a subfolder.
if {[info exists env(CEE_ENTRY)]} {
    lappend auto_path /app [file dirname /app/$env(CEE_ENTRY)]
}
