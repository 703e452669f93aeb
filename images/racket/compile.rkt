#lang racket/base
;; What `raco make` does, without its search for raco's commands.
(require compiler/cm)

(error-print-context-length 0)
(parameterize ([current-namespace (make-base-empty-namespace)])
  (for ([file (current-command-line-arguments)])
    (managed-compile-zo file)))
