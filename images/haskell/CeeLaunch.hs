{-# LANGUAGE Haskell2010, ImplicitPrelude, NoOverloadedStrings, NoRebindableSyntax #-}
{-# OPTIONS_GHC -w -O0 #-}

-- Calls the program's main, so that what it has printed survives a time limit. stdout is flushed
-- by line, as on a terminal, or with CEE_LINE_BUFFERED=0 when SIGXCPU announces the limit.
-- compile-haskell puts the program's module in place of Main.
module CeeLaunch (main) where

import Control.Exception (finally)
import Data.Dynamic (toDyn)
import Foreign (Ptr, nullPtr)
import Foreign.C (CInt (..))
import GHC.Conc.Signal (setHandler)
import qualified Main as Program
import System.Environment (lookupEnv)
import System.IO

-- The package unix has these, but loading it would slow the start of every run.
foreign import ccall "stg_sig_install" installSignal :: CInt -> CInt -> Ptr () -> IO CInt
foreign import ccall "raise" raise :: CInt -> IO CInt

flushAtLimit :: IO ()
flushAtLimit = do
  setHandler sigXCPU (Just (\_ -> hFlush stdout `finally` raise sigXCPU, toDyn ()))
  installSignal sigXCPU handleOnce nullPtr
  return ()
  where
    sigXCPU = 24
    handleOnce = -5 -- STG_SIG_RST

main :: IO ()
main = do
  lineBuffered <- lookupEnv "CEE_LINE_BUFFERED"
  if lineBuffered == Just "0" then flushAtLimit else hSetBuffering stdout LineBuffering
  Program.main
  return ()
