Module Labels
    Function Label(line As String) As String
        Return $"→ {line} {Len(line)}"
    End Function
End Module
