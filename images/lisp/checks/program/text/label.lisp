(defun label (line)
  (format nil "→ ~a ~d" line (length line)))
