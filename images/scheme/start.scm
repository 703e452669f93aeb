;; Runs the compiled entry.
(set-program-arguments (cdr (command-line)))
(setvbuf (current-output-port) 'line)
;; Importing a standard library, such as (scheme base), warns of each name that it replaces.
(default-duplicate-binding-handler '(replace last))
(load-compiled "/app/.build/solution.go")
