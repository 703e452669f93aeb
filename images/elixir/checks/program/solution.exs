Code.require_file("text/label.ex", __DIR__)

depth = fn depth, n -> if n == 0, do: 0, else: 1 + depth.(depth, n - 1) end

case System.argv() do
  ["echo"] ->
    for line <- IO.stream(), do: IO.puts(Text.Label.of(String.trim_trailing(line)))

  ["devices"] ->
    File.write!("/dev/stdout", IO.read(:eof))

  ["args" | args] ->
    Enum.each(args, &IO.puts/1)

  ["exit"] ->
    IO.write(String.duplicate("0123456789\n", 20000))
    System.halt(3)

  ["raise"] ->
    IO.puts("before")
    raise "boom"

  ["hang"] ->
    IO.puts("before")
    Process.sleep(60000)

  ["hog"] ->
    IO.inspect(length(for _ <- 1..1000, do: :binary.copy("12345678", 1_000_000)))

  ["deep", n] ->
    IO.puts(depth.(depth, String.to_integer(n)))

  ["usual"] ->
    path = Path.join(System.tmp_dir!(), Base.encode16(:crypto.hash(:md5, "note")))
    File.write!(path, "scratch")
    {clock, 0} = System.cmd("date", ["-d@0", "+%R"], env: [{"TZ", "Asia/Kolkata"}])
    root = Task.await(Task.async(fn -> Float.round(:math.sqrt(2), 3) end))
    IO.puts("#{String.trim(clock)} #{root} #{File.read!(path)}")
end
