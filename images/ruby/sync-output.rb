# As on a terminal, what a program has printed survives a kill.
$stdout.sync = true
