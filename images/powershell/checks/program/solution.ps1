Import-Module "$PSScriptRoot/text/Label.psm1"

function Get-Depth([int]$n) {
    if ($n -eq 0) { 0 } else { (Get-Depth ($n - 1)) + 1 }
}

function Show-Usual {
    $time = [TimeZoneInfo]::ConvertTimeBySystemTimeZoneId([DateTime]::UnixEpoch, 'Asia/Kolkata')
    $root = 2 | ForEach-Object -Parallel { [Math]::Sqrt($_) }
    $file = New-TemporaryFile
    Set-Content $file 'scratch'
    '{0:HH:mm} {1:F3} {2}' -f $time, $root, (Get-Content $file)
}

$mode, $rest = $args
switch ($mode) {
    'echo' { while ($null -ne ($line = [Console]::ReadLine())) { Get-Label $line } }
    'devices' { [IO.File]::WriteAllText('/dev/stdout', [IO.File]::ReadAllText('/dev/stdin')) }
    'args' { $rest }
    'exit' { [Console]::Write("0123456789`n" * 20000); exit 3 }
    'raise' { 'before'; throw 'boom' }
    'hang' { 'before'; Start-Sleep 60 }
    'hog' {
        $ErrorActionPreference = 'Stop'
        $kept = foreach ($n in 1..1000) { 'x' * (4MB + $n) }
    }
    'deep' { Get-Depth $rest }
    'usual' { Show-Usual }
}
