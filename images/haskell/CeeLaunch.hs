{-# LANGUAGE Haskell2010, ImplicitPrelude, NoOverloadedStrings, NoRebindableSyntax #-}
{-# OPTIONS_GHC -w -O0 #-}

-- Calls the program's main, so that what it has printed survives a crash or a time limit. stdout
-- is flushed by line, as on a terminal, or with CEE_LINE_BUFFERED=0 by stdout-rescue.c.
-- compile-haskell puts the program's module in place of Main.
module CeeLaunch (main) where

import Data.IORef (readIORef)
import Foreign (Ptr, Word8, newStablePtr)
import GHC.IO.Buffer (bufSize, withBuffer)
import GHC.IO.Handle.Internals (withHandle_)
import GHC.IO.Handle.Types (haByteBuffer)
import qualified Main as Program
import System.Environment (lookupEnv)
import System.IO

foreign import ccall unsafe "cee_rescue_on_signals" rescueOnSignals :: Ptr Word8 -> Int -> IO ()

rescueStdout :: IO ()
rescueStdout = do
  buffer <- withHandle_ "rescueStdout" stdout (readIORef . haByteBuffer)
  -- The buffer must outlive stdout, which the program may close.
  newStablePtr buffer
  withBuffer buffer (\bytes -> rescueOnSignals bytes (bufSize buffer))

main :: IO ()
main = do
  lineBuffered <- lookupEnv "CEE_LINE_BUFFERED"
  if lineBuffered == Just "0" then rescueStdout else hSetBuffering stdout LineBuffering
  Program.main
  return ()
