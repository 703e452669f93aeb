# Loaded before every program.
package CeeStart;

# Modules are also found beside a main file that is in a subfolder.
push @INC, "/app/$1", "/app/$1/lib" if ($ENV{CEE_ENTRY} // "") =~ m{(.*)/}s;

# What a program has printed survives a crash or a time limit. Perl cannot flush a pipe by line, so
# it flushes each print. With CEE_LINE_BUFFERED=0 it flushes when a signal is about to end it.
sub flush_and_die {
    my ($name) = @_;
    select STDOUT;
    $| = 1;
    $SIG{$name} = "DEFAULT";
    kill $name, $$;
}

if (($ENV{CEE_LINE_BUFFERED} // "") eq "0") {
    $SIG{$_} = \&flush_and_die for qw(XCPU SEGV BUS ILL ABRT);
} else {
    $| = 1;
}

1;
