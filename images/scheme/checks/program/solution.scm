(use-modules (ice-9 format) (ice-9 match) (ice-9 rdelim) (ice-9 threads) (text label))

(define (depth n)
  (if (zero? n) 0 (+ 1 (depth (- n 1)))))

(define (usual)
  (let ((file (tmpfile)))
    (write-line "scratch" file)
    (seek file 0 SEEK_SET)
    (format #t "~a ~,3f ~a~%" (strftime "%R" (localtime 0 "Asia/Kolkata"))
            (join-thread (begin-thread (sqrt 2))) (read-line file))))

(match (cdr (command-line))
  (("echo") (do ((line (read-line) (read-line))) ((eof-object? line))
              (write-line (label line))))
  (("devices") (with-output-to-file "/dev/stdout"
                 (lambda () (write-line (with-input-from-file "/dev/stdin" read-line)))))
  (("args" . rest) (for-each write-line rest))
  (("exit") (for-each write-line (make-list 20000 "0123456789")) (exit 3))
  (("raise") (write-line "before") (error "boom"))
  (("hang") (write-line "before") (sleep 60))
  (("hog") (write (length (map (lambda (n) (make-vector 1000000 n)) (iota 1000)))))
  (("deep" n) (write-line (depth (string->number n))))
  (("usual") (usual)))
