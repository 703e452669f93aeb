package Text::Label;
use utf8;

sub label { "→ $_[0] " . length $_[0] }

1;
