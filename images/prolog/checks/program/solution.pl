:- use_module(text/label).
:- initialization(main, main).

main([echo]) :-
    read_line_to_string(user_input, Line),
    (   Line == end_of_file
    ->  true
    ;   print_label(Line),
        main([echo])
    ).
main([devices]) :-
    open('/dev/stdin', read, In, [bom(false)]),
    open('/dev/stdout', write, Out),
    copy_stream_data(In, Out),
    close(Out).
main([args|Rest]) :- maplist(writeln, Rest).
main([exit]) :- forall(between(1, 20000, _), writeln('0123456789')), halt(3).
main([raise]) :- writeln(before), throw(boom).
main([hang]) :- writeln(before), sleep(60).
main([hog]) :- numlist(1, 100000000, Numbers), length(Numbers, Count), writeln(Count).
main([deep, Text]) :- atom_number(Text, N), depth(N, Reached), writeln(Reached).
main([usual]) :-
    process_create(path(date), ['-d@0', '+%R'], [environment(['TZ'='Asia/Kolkata']), stdout(pipe(Date))]),
    read_line_to_string(Date, Time),
    first_solution(Root, [Root is sqrt(2)], []),
    tmp_file_stream(text, Path, File),
    write(File, scratch),
    close(File),
    read_file_to_string(Path, Word, []),
    format("~w ~3f ~w~n", [Time, Root, Word]).

depth(0, 0) :- !.
depth(N, Reached) :- M is N - 1, depth(M, Below), Reached is Below + 1.
