use strict;
use utf8;
use Text::Label;

sub depth { $_[0] ? 1 + depth($_[0] - 1) : 0 }

my %modes = (
    echo => sub {
        binmode $_, ":utf8" for *STDIN, *STDOUT;
        while (<STDIN>) { chomp; print Text::Label::label($_), "\n" }
    },
    devices => sub {
        open my $in, "</dev/stdin"; open my $out, ">/dev/stdout";
        print $out readline $in;
    },
    args => sub { print "$_\n" for @ARGV },
    exit => sub { print "0123456789\n" x 20000; exit 3 },
    raise => sub { print "before\n"; die "boom" },
    hang => sub { print "before\n"; sleep 60 },
    hog => sub { my @kept; push @kept, "x" x (8 << 20) while 1 },
    deep => sub { print depth($ARGV[0]), "\n" },
    usual => sub {
        require "$_.pm" for qw(Data/Dumper File/Temp JSON/PP List/Util Math/BigInt POSIX);
        $ENV{TZ} = "Asia/Kolkata";
        my $file = File::Temp->new;
        print $file "scratch";
        seek $file, 0, 0;
        printf "%s %.3f %s\n", POSIX::strftime("%R", localtime 0), sqrt 2, <$file>;
    },
);
$modes{ shift @ARGV }->();
