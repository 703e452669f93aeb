#lang racket/base
(provide label)

(define (label line)
  (format "→ ~a ~a" line (string-length line)))
