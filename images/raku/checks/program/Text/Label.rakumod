unit module Text::Label;

sub label(Str $line) is export { "→ $line {$line.chars}" }
