source [file dirname [info script]]/text/label.tcl

proc depth {n} {
    expr {$n == 0 ? 0 : [depth [expr {$n - 1}]] + 1}
}

proc usual {} {
    package require Thread
    set root [thread::send [thread::create] {expr {sqrt(2)}}]
    set file [file tempfile]
    puts $file scratch
    seek $file 0
    puts [format "%s %.3f %s" [clock format 0 -format %R -timezone Asia/Kolkata] $root [gets $file]]
}

set rest [lassign $argv mode]
switch $mode {
    echo { while {[gets stdin line] >= 0} { puts [label $line] } }
    devices {
        set target [open /dev/stdout w]
        fcopy [open /dev/stdin] $target
        close $target
    }
    args { puts [join $rest \n] }
    exit { puts -nonewline [string repeat 0123456789\n 20000]; exit 3 }
    raise { puts before; error boom }
    hang { puts before; after 60000 }
    hog { while 1 { lappend kept [string repeat 12345678 1000000] } }
    deep { puts [depth $rest] }
    usual { usual }
}
