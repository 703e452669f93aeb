;; Compiles the entry, as Guile does before it runs a script.
(use-modules (system base compile))

(with-exception-handler
    (lambda (problem)
      (print-exception (current-error-port) #f (exception-kind problem) (exception-args problem))
      (primitive-exit 1))
  (lambda ()
    (compile-file (cadr (command-line)) #:output-file ".build/solution.go"
                  #:env (current-module) #:warning-level 0)))
