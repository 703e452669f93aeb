(* Linked before every program. It sets the stack's limit, and sees to it that what the program has
   printed survives a time limit. *)

let limit_stack megabytes =
  let words = int_of_string megabytes * 1024 * 1024 / (Sys.word_size / 8) in
  Gc.set { (Gc.get ()) with stack_limit = words }

let flush_and_die signal =
  flush stdout;
  Sys.set_signal signal Sys.Signal_default;
  Unix.kill (Unix.getpid ()) signal

let () =
  Option.iter limit_stack (Sys.getenv_opt "CEE_STACK_MB");
  (* A channel cannot flush by line, so it flushes each print. *)
  if Sys.getenv_opt "CEE_LINE_BUFFERED" = Some "0" then
    Sys.set_signal Sys.sigxcpu (Sys.Signal_handle flush_and_die)
  else Out_channel.set_buffered stdout false
