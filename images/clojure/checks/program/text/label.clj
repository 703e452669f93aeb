(ns text.label)

(defn label [line]
  (str "→ " line " " (count line)))
