import Foundation

func depth(_ n: Int) -> Int {
    n == 0 ? 0 : max(depth(n - 1), 0) + 1
}

func usual() throws {
    let file = FileManager.default.temporaryDirectory.appendingPathComponent("note")
    try "scratch".write(to: file, atomically: true, encoding: .utf8)
    let clock = DateFormatter()
    clock.timeZone = TimeZone(identifier: "Asia/Kolkata")
    clock.dateFormat = "HH:mm"
    let root = DispatchQueue.global().sync { sqrt(2.0) }
    print(clock.string(from: Date(timeIntervalSince1970: 0)), String(format: "%.3f", root),
          try String(contentsOf: file, encoding: .utf8))
}

let args = CommandLine.arguments
switch args[1] {
case "echo":
    while let line = readLine() { print(label(line)) }
case "devices":
    let data = FileHandle(forReadingAtPath: "/dev/stdin")!.readDataToEndOfFile()
    FileHandle(forWritingAtPath: "/dev/stdout")!.write(data)
case "args":
    args.dropFirst(2).forEach { print($0) }
case "exit":
    print(String(repeating: "0123456789\n", count: 20000), terminator: "")
    exit(3)
case "raise":
    print("before")
    fatalError("boom")
case "hang":
    print("before")
    sleep(60)
case "hog":
    print((1...1000).map { [Int](repeating: $0, count: 1 << 20) }.count)
case "deep":
    print(depth(Int(args[2])!))
default:
    try usual()
}
