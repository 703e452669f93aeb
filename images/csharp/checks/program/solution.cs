using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Threading;
using System.Threading.Tasks;

class Program
{
    static int Depth(int n) => n == 0 ? 0 : 1 + Depth(n - 1);

    static void Usual()
    {
        string path = Path.GetTempFileName();
        File.WriteAllText(path, "scratch");
        var zone = TimeZoneInfo.FindSystemTimeZoneById("Asia/Kolkata");
        var time = TimeZoneInfo.ConvertTime(DateTimeOffset.FromUnixTimeSeconds(0), zone);
        double root = Task.Run(() => Math.Sqrt((double)new BigInteger(2))).Result;
        Console.WriteLine($"{time:HH:mm} {root:F3} {File.ReadAllText(path)}");
    }

    static int Main(string[] args)
    {
        switch (args[0])
        {
            case "echo":
                for (string line; (line = Console.ReadLine()) != null;)
                    Console.WriteLine(Text.Label.Of(line));
                break;
            case "devices":
                using (var source = new StreamReader("/dev/stdin"))
                using (var target = new StreamWriter(File.OpenWrite("/dev/stdout")))
                    target.Write(source.ReadToEnd());
                break;
            case "args":
                Console.WriteLine(string.Join("\n", args.Skip(1)));
                break;
            case "exit":
                Console.Write(string.Concat(Enumerable.Repeat("0123456789\n", 20000)));
                return 3;
            case "raise":
                Console.WriteLine("before");
                throw new InvalidOperationException("boom");
            case "hang":
                Console.WriteLine("before");
                Thread.Sleep(60000);
                break;
            case "hog":
                for (var kept = new List<string>(); ;)
                    kept.Add(new string('x', 4 << 20));
            case "deep":
                Console.WriteLine(Depth(int.Parse(args[1])));
                break;
            case "usual":
                Usual();
                break;
        }
        return 0;
    }
}
