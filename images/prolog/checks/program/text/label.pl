:- module(label, [print_label/1]).

print_label(Line) :-
    string_length(Line, Length),
    format("→ ~w ~d~n", [Line, Length]).
