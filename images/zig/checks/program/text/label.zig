const std = @import("std");

pub fn print(out: *std.Io.Writer, line: []const u8) !void {
    try out.print("→ {s} {d}\n", .{ line, try std.unicode.utf8CountCodepoints(line) });
}
