#lang racket
(require "text/label.rkt")

(define (depth n)
  (if (zero? n) 0 (add1 (depth (sub1 n)))))

(define (usual)
  (putenv "TZ" "Asia/Kolkata")
  (define time (seconds->date 0))
  (define path (make-temporary-file))
  (thread-wait (thread (λ () (display-to-file "scratch" path #:exists 'truncate))))
  (printf "0~a:~a ~a ~a\n" (date-hour time) (date-minute time) (~r (sqrt 2) #:precision 3)
          (file->string path)))

(module+ main
  (match (vector->list (current-command-line-arguments))
    ['("echo") (for ([line (in-lines)]) (displayln (label line)))]
    ['("devices") (display-to-file (call-with-input-file "/dev/stdin" port->string)
                                   "/dev/stdout" #:exists 'append)]
    [(cons "args" rest) (for-each displayln rest)]
    ['("exit") (for ([_ 20000]) (displayln "0123456789")) (exit 3)]
    ['("raise") (displayln "before") (error "boom")]
    ['("hang") (displayln "before") (sleep 60)]
    ['("hog") (length (for/list ([n 1000]) (make-vector 1000000 n)))]
    [(list "deep" n) (displayln (depth (string->number n)))]
    ['("usual") (usual)]))
