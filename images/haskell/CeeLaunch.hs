{-# LANGUAGE Haskell2010, ImplicitPrelude, NoOverloadedStrings, NoRebindableSyntax #-}
{-# OPTIONS_GHC -w -O0 #-}

-- Calls the program's main, so that what it has printed survives a time limit. stdout is flushed
-- by line, as on a terminal, or with CEE_LINE_BUFFERED=0 when SIGXCPU announces the limit.
-- compile-haskell puts the program's module in place of Main.
module CeeLaunch (main) where

import Control.Exception (finally)
import Data.Dynamic (toDyn)
import Foreign.C (CInt (..))
import GHC.Conc.Signal (setHandler)
import qualified Main as Program
import System.Environment (lookupEnv)
import System.IO

-- These are in limits.c. The package unix would do, but loading it slows the start of every run.
foreign import ccall unsafe "cee_catch_limit" catchLimit :: IO CInt
foreign import ccall unsafe "cee_die_of_limit" dieOfLimit :: IO ()

flushAtLimit :: IO ()
flushAtLimit = do
  signal <- catchLimit
  setHandler signal (Just (\_ -> hFlush stdout `finally` dieOfLimit, toDyn ()))
  return ()

main :: IO ()
main = do
  lineBuffered <- lookupEnv "CEE_LINE_BUFFERED"
  if lineBuffered == Just "0" then flushAtLimit else hSetBuffering stdout LineBuffering
  Program.main
  return ()
