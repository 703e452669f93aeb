import std/[math, os, posix, strutils]
import text/labels

proc depth(n: int): int =
  if n == 0:
    return 0
  let below {.volatile.} = depth(n - 1)
  below + 1

proc findRoot(root: ptr float) {.thread.} =
  root[] = sqrt(2.0)

proc usual() =
  putEnv("TZ", "Asia/Kolkata")
  var root: float
  var thread: Thread[ptr float]
  createThread(thread, findRoot, addr root)
  joinThread(thread)
  let path = getTempDir() / "word"
  writeFile(path, "scratch")
  var epoch: Time
  let time = localtime(epoch)
  echo time.tm_hour.intToStr(2), ":", time.tm_min, " ", root.formatFloat(ffDecimal, 3), " ", readFile(path)

case paramStr(1)
of "echo":
  for line in stdin.lines: echo label(line)
of "devices":
  writeFile("/dev/stdout", readFile("/dev/stdin"))
of "args":
  for argument in commandLineParams()[1 .. ^1]: echo argument
of "exit":
  stdout.write "0123456789\n".repeat(20000)
  quit 3
of "raise":
  stdout.write "before\n"
  raise newException(ValueError, "boom")
of "hang":
  stdout.write "before\n"
  os.sleep 60_000
of "hog":
  var kept: seq[string]
  while true: kept.add 'x'.repeat(8_000_000)
of "deep":
  echo depth(parseInt(paramStr(2)))
else:
  usual()
