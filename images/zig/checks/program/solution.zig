const std = @import("std");
const label = @import("text/label.zig");

const allocator = std.heap.page_allocator;
const Mode = enum { echo, devices, args, exit, raise, hang, hog, deep, usual };

fn depth(n: u32) u32 {
    if (n == 0) return 0;
    const below = depth(n - 1);
    std.mem.doNotOptimizeAway(below);
    return below + 1;
}

fn findRoot(root: *f64) void {
    root.* = @sqrt(2.0);
}

fn usual(out: *std.Io.Writer) !void {
    const date = try std.process.Child.run(.{
        .allocator = allocator,
        .argv = &.{ "env", "TZ=Asia/Kolkata", "date", "-d@0", "+%R" },
    });
    var root: f64 = 0;
    (try std.Thread.spawn(.{}, findRoot, .{&root})).join();
    var word: [16]u8 = undefined;
    try std.fs.cwd().writeFile(.{ .sub_path = "/tmp/word", .data = "scratch" });
    const read = try std.fs.cwd().readFile("/tmp/word", &word);
    try out.print("{s} {d:.3} {s}\n", .{ date.stdout[0..5], root, read });
}

pub fn main() !void {
    const args = try std.process.argsAlloc(allocator);
    var buffer: [256]u8 = undefined;
    var stdin = std.fs.File.stdin().readerStreaming(&buffer);
    var stdout = std.fs.File.stdout().writerStreaming(&.{});
    const out = &stdout.interface;

    switch (std.meta.stringToEnum(Mode, args[1]).?) {
        .echo => while (try stdin.interface.takeDelimiter('\n')) |line| try label.print(out, line),
        .devices => try std.fs.cwd().writeFile(.{
            .sub_path = "/dev/stdout",
            .data = try std.fs.cwd().readFile("/dev/stdin", &buffer),
        }),
        .args => for (args[2..]) |argument| try out.print("{s}\n", .{argument}),
        .exit => {
            for (0..20000) |_| try out.writeAll("0123456789\n");
            std.process.exit(3);
        },
        .raise => {
            try out.writeAll("before\n");
            @panic("boom");
        },
        .hang => {
            try out.writeAll("before\n");
            std.Thread.sleep(60 * std.time.ns_per_s);
        },
        .hog => while (true) @memset(try allocator.alloc(u8, 8 << 20), 1),
        .deep => try out.print("{d}\n", .{depth(try std.fmt.parseInt(u32, args[2], 10))}),
        .usual => try usual(out),
    }
}
