Imports System.IO

Module Program
    Function Depth(n As Integer) As Integer
        Return If(n = 0, 0, 1 + Depth(n - 1))
    End Function

    Sub Usual()
        Dim note = Path.GetTempFileName()
        File.WriteAllText(note, "scratch")
        Dim time = TimeZoneInfo.ConvertTimeBySystemTimeZoneId(DateTime.UnixEpoch, "Asia/Kolkata")
        Dim root = Task.Run(Function() Math.Sqrt(Val("2"))).Result
        Console.WriteLine($"{time:HH:mm} {root:F3} {File.ReadAllText(note)}")
    End Sub

    Function Main(args As String()) As Integer
        Select Case args(0)
            Case "echo"
                Dim line = Console.ReadLine()
                While line IsNot Nothing
                    Console.WriteLine(Label(line))
                    line = Console.ReadLine()
                End While
            Case "devices"
                File.WriteAllText("/dev/stdout", File.ReadAllText("/dev/stdin"))
            Case "args"
                Console.WriteLine(String.Join(vbLf, args.Skip(1)))
            Case "exit"
                Console.Write(String.Concat(Enumerable.Repeat("0123456789" & vbLf, 20000)))
                Return 3
            Case "raise"
                Console.WriteLine("before")
                Throw New InvalidOperationException("boom")
            Case "hang"
                Console.WriteLine("before")
                Threading.Thread.Sleep(60000)
            Case "hog"
                Dim kept As New List(Of String)
                Do
                    kept.Add(Space(4 << 20))
                Loop
            Case "deep"
                Console.WriteLine(Depth(CInt(args(1))))
            Case "usual"
                Usual()
        End Select
        Return 0
    End Function
End Module
