import core.stdc.time : localtime, time_t;
import core.thread : Thread, seconds;
import core.volatile : volatileLoad;
import std.conv : to;
import std.math : sqrt;
import std.process : environment;
import std.stdio;

import text.label;

uint depth(uint n)
{
    uint one = 1;
    return n ? depth(n - 1) + volatileLoad(&one) : 0;
}

void usual()
{
    environment["TZ"] = "Asia/Kolkata";
    time_t epoch = 0;
    const time = localtime(&epoch);
    double root;
    new Thread({ root = sqrt(2.0); }).start().join();
    auto file = File.tmpfile();
    file.write("scratch");
    file.rewind();
    writefln("%02d:%02d %.3f %s", time.tm_hour, time.tm_min, root, file.readln());
}

int main(string[] args)
{
    final switch (args[1])
    {
    case "echo":
        foreach (line; stdin.byLineCopy)
            writeln(label(line));
        break;
    case "devices":
        File("/dev/stdout", "w").write(File("/dev/stdin").readln());
        break;
    case "args":
        foreach (argument; args[2 .. $])
            writeln(argument);
        break;
    case "exit":
        foreach (_; 0 .. 20_000)
            writeln("0123456789");
        return 3;
    case "raise":
        writeln("before");
        throw new Exception("boom");
    case "hang":
        writeln("before");
        Thread.sleep(60.seconds);
        break;
    case "hog":
        for (double[][] kept;;)
            kept ~= new double[1 << 20];
    case "deep":
        writeln(depth(args[2].to!uint));
        break;
    case "usual":
        usual();
    }
    return 0;
}
