open System
open System.IO

let rec depth n = if n = 0 then 0 else 1 + depth (n - 1)

let usual () =
    let path = Path.GetTempFileName()
    File.WriteAllText(path, "scratch")
    let time = TimeZoneInfo.ConvertTimeBySystemTimeZoneId(DateTime.UnixEpoch, "Asia/Kolkata")
    let root = async { return sqrt (float 2I) } |> Async.RunSynchronously
    printfn "%s %.3f %s" (time.ToString "HH:mm") root (File.ReadAllText path)

[<EntryPoint>]
let main args =
    match List.ofArray args with
    | [ "echo" ] ->
        Seq.initInfinite (fun _ -> stdin.ReadLine())
        |> Seq.takeWhile (isNull >> not)
        |> Seq.iter (Text.label >> printfn "%s")
    | [ "devices" ] -> File.WriteAllText("/dev/stdout", File.ReadAllText "/dev/stdin")
    | "args" :: rest -> List.iter (printfn "%s") rest
    | [ "exit" ] ->
        stdout.Write(String.replicate 20000 "0123456789\n")
        exit 3
    | [ "raise" ] ->
        printfn "before"
        failwith "boom"
    | [ "hang" ] ->
        printfn "before"
        Threading.Thread.Sleep 60000
    | [ "hog" ] -> List.init 1000 (Array.create (2 <<< 20)) |> List.length |> printfn "%d"
    | [ "deep"; n ] -> printfn "%d" (depth (int n))
    | _ -> usual ()

    0
