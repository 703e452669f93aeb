use Text::Label;

sub depth(Int $n) { $n ?? depth($n - 1) + 1 !! 0 }

sub usual {
    my $time = qx{TZ=Asia/Kolkata date -d @0 +%R}.chomp;
    my $file = $*TMPDIR.add("word");
    $file.spurt("scratch");
    say "$time {(await start sqrt 2).round(0.001)} {$file.slurp}";
}

given @*ARGS.shift {
    when "echo"    { say label($_) for $*IN.lines }
    when "devices" { spurt "/dev/stdout", "/dev/stdin".IO.open.slurp }
    when "args"    { .say for @*ARGS }
    when "exit"    { print "0123456789\n" x 20000; exit 3 }
    when "raise"   { say "before"; die "boom" }
    when "hang"    { say "before"; sleep 60 }
    when "hog"     { my @kept; loop { @kept.push: Buf.allocate(8_000_000, 1) } }
    when "deep"    { say depth(@*ARGS[0].Int) }
    when "usual"   { usual }
}
