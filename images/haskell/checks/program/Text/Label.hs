module Text.Label (label) where

label :: String -> String
label line = "→ " ++ line ++ " " ++ show (length line)
