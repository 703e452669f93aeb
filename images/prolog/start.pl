% Loaded before every program. Reading from stdin would print the prompt "|: ".
:- prompt(_, '').
