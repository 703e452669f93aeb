import Control.Concurrent (threadDelay)
import Control.Monad.State (evalState, get)
import Data.Array ()
import qualified Data.ByteString.Char8 as Bytes
import qualified Data.Map as Map
import Data.Text ()
import System.Environment (getArgs, setEnv)
import System.Exit (ExitCode (..), exitWith)
import System.Process (readProcess)
import Text.Label (label)

depth :: Int -> Int
depth 0 = 0
depth n = 1 + depth (n - 1)

main :: IO ()
main = do
  mode : args <- getArgs
  case mode of
    "echo" -> interact (unlines . map label . lines)
    "devices" -> readFile "/dev/stdin" >>= writeFile "/dev/stdout"
    "args" -> mapM_ putStrLn args
    "exit" -> putStr (concat (replicate 20000 "0123456789\n")) >> exitWith (ExitFailure 3)
    "raise" -> putStrLn "before" >> error "boom"
    "hang" -> putStrLn "before" >> threadDelay 60000000
    "hog" -> print (Map.size (Map.fromList [(Bytes.replicate n 'x', ()) | n <- [8000000 ..]]))
    "deep" -> print (depth (read (concat args)))
    _ -> do
      setEnv "TZ" "Asia/Kolkata"
      clock <- readProcess "date" ["-d@0", "+%R"] ""
      writeFile "/tmp/note" "scratch"
      word <- readFile "/tmp/note"
      putStrLn (unwords [take 5 clock, take 5 (show (sqrt (evalState get 2) :: Double)), word])
