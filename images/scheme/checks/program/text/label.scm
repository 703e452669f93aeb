(define-module (text label) #:export (label))

(define (label line)
  (simple-format #f "→ ~a ~a" line (string-length line)))
