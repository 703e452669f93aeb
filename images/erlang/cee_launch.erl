%% Compiles and runs a program. erlc and `erl -s` would insist that a module is named after its
%% file, print errors on standard output, and take a second to stop.
-module(cee_launch).
-export([compile/0, run/0]).

-define(ENTRY, ".build/entry").

compile() ->
    [Entry] = init:get_plain_arguments(),
    group_leader(whereis(standard_error), self()),
    ok = filelib:ensure_dir(?ENTRY),
    [compile_file(File) || File <- filelib:wildcard("**/*.erl"), File =/= Entry],
    ok = file:write_file(?ENTRY, atom_to_binary(compile_file(Entry))),
    halt(0).

compile_file(File) ->
    case compile:file(File, [binary, report, {i, "include"}]) of
        {ok, Module, Code} ->
            ok = file:write_file(filename:join(".build", atom_to_list(Module) ++ ".beam"), Code),
            Module;
        error ->
            halt(1)
    end.

run() ->
    {ok, Name} = file:read_file(?ENTRY),
    try call_main(binary_to_atom(Name)) of
        _ -> halt(0)
    catch
        Class:Reason:Stack ->
            Own = lists:takewhile(fun(Frame) -> element(1, Frame) =/= ?MODULE end, Stack),
            Text = erl_error:format_exception(Class, Reason, Own),
            io:format(standard_error, "~ts~n", [Text]),
            halt(1)
    end.

%% main/0, or main/1 with the arguments, as escript calls it.
call_main(Module) ->
    {module, Module} = code:ensure_loaded(Module),
    case [Arity || Arity <- [0, 1], erlang:function_exported(Module, main, Arity)] of
        [1] -> Module:main(init:get_plain_arguments());
        _ -> Module:main()
    end.
