// Usage: ServeMain ASSEMBLY
//
// For each line on stdin, calls a compiler's main method with the arguments in $TMPDIR/arguments,
// and then writes a line to descriptor 3. A compiler that fails ends the process.
using System;
using System.IO;
using System.Reflection;
using Microsoft.Win32.SafeHandles;

MethodInfo main = Assembly.Load(args[0]).EntryPoint;
string request = Path.Combine(Path.GetTempPath(), "arguments");
using var answers = new FileStream(new SafeFileHandle(3, true), FileAccess.Write, 0);
while (Console.ReadLine() != null)
{
    string[] arguments = File.ReadAllText(request).Split('\0')[..^1];
    int status = (int)main.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [arguments], null);
    if (status != 0)
    {
        return status;
    }
    answers.WriteByte((byte)'\n');
}
return 0;
