#lang racket/base
;; Runs a file as `racket FILE` does, but writes each line of its output at once.
(require (only-in racket/vector vector-drop))

(define file (path->complete-path (vector-ref (current-command-line-arguments) 0)))

(define (run-submodule name)
  (define submodule `(submod ,file ,name))
  (when (module-declared? submodule #t)
    (dynamic-require submodule #f)))

(file-stream-buffer-mode (current-output-port) 'line)
(current-command-line-arguments (vector-drop (current-command-line-arguments) 1))
(run-submodule 'configure-runtime)
(dynamic-require file 0)
(run-submodule 'main)
