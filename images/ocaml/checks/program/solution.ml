let rec depth n = if n = 0 then 0 else 1 + depth (n - 1)
let rec hog kept = hog (Bytes.make (8 lsl 20) 'x' :: kept)

let usual () =
  Unix.putenv "TZ" "Asia/Kolkata";
  let time = Unix.localtime 0. in
  let root = Domain.join (Domain.spawn (fun () -> sqrt 2.)) in
  let path = Filename.temp_file "word" ".txt" in
  Out_channel.with_open_text path (fun file -> output_string file "scratch");
  Printf.printf "%02d:%02d %.3f %s\n" time.tm_hour time.tm_min root
    (In_channel.with_open_text path In_channel.input_all)

let () =
  match List.tl (Array.to_list Sys.argv) with
  | [ "echo" ] -> List.iter (fun line -> print_endline (Label.make line)) (In_channel.input_lines stdin)
  | [ "devices" ] -> output_string (open_out "/dev/stdout") (In_channel.input_all (open_in "/dev/stdin"))
  | "args" :: rest -> List.iter print_endline rest
  | [ "exit" ] ->
      for _ = 1 to 20000 do print_string "0123456789\n" done;
      exit 3
  | [ "raise" ] -> print_string "before\n"; failwith "boom"
  | [ "hang" ] -> print_string "before\n"; while true do () done
  | [ "hog" ] -> hog []
  | [ "deep"; n ] -> Printf.printf "%d\n" (depth (int_of_string n))
  | _ -> usual ()
