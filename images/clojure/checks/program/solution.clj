(ns solution
  (:require [clojure.string :as string]
            [text.label :refer [label]]))

(defn depth [n]
  (if (zero? n) 0 (inc (depth (dec n)))))

(let [[mode & args] *command-line-args*]
  (case mode
    "echo" (run! (comp println label) (line-seq (java.io.BufferedReader. *in*)))
    "devices" (spit "/dev/stdout" (slurp "/dev/stdin"))
    "args" (println (string/join "\n" args))
    "exit" (do (println (string/join "\n" (repeat 20000 "0123456789")))
               (System/exit 3))
    "raise" (do (println "before")
                (throw (ex-info "boom" {})))
    "hang" (do (println "before")
               (Thread/sleep 60000))
    "hog" (vec (repeatedly 1000 #(byte-array 8000000)))
    "deep" (println (depth (parse-long (first args))))
    "usual" (let [file (java.io.File/createTempFile "note" "")
                  zone (java.time.ZoneId/of "Asia/Kolkata")]
              (await (send (agent file) spit "scratch"))
              (printf "%tR %.3f %s\n" (.atZone java.time.Instant/EPOCH zone)
                      @(future (Math/sqrt 2)) (slurp file)))))
