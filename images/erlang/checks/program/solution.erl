-module(main).
-export([main/1]).

main(["echo"]) ->
    case io:get_line("") of
        eof -> ok;
        Line ->
            io:format("~ts~n", [label:format(string:chomp(Line))]),
            main(["echo"])
    end;
main(["devices"]) ->
    ok = file:write_file("/dev/stdout", io:get_line(""));
main(["args" | Args]) ->
    [io:format("~ts~n", [Arg]) || Arg <- Args];
main(["exit"]) ->
    io:put_chars(lists:duplicate(20000, "0123456789\n")),
    halt(3);
main(["raise"]) ->
    io:format("before~n"),
    error(boom);
main(["hang"]) ->
    io:format("before~n"),
    timer:sleep(60000);
main(["hog"]) ->
    [binary:copy(<<"12345678">>, 1 bsl 20) || _ <- lists:seq(1, 1000)];
main(["deep", N]) ->
    io:format("~b~n", [depth(list_to_integer(N))]);
main(["usual"]) ->
    ok = file:write_file("/tmp/note", "scratch"),
    {ok, Word} = file:read_file("/tmp/note"),
    Parent = self(),
    [spawn(fun() -> Parent ! math:sqrt(2) end) || _ <- lists:seq(1, 10000)],
    Clock = string:chomp(os:cmd("TZ=Asia/Kolkata date -d @0 +%R")),
    receive Root -> io:format("~s ~.3f ~s~n", [Clock, Root, Word]) end.

depth(0) -> 0;
depth(N) -> 1 + depth(N - 1).
