%% Compiles and runs a program. erlc and `erl -s` would insist that a module is named after its
%% file, print errors on standard output, and take a second to stop.
-module(cee_launch).
-export([compile/0, run/0]).

-define(ENTRY, ".build/entry").

compile() ->
    [Entry | Flags] = init:get_plain_arguments(),
    group_leader(whereis(standard_error), self()),
    Folders = [{i, "include"}, {i, filename:join(filename:dirname(Entry), "include")}],
    Options = [binary, report | options(Flags)] ++ Folders,
    ok = filelib:ensure_dir(?ENTRY),
    [compile_file(File, Options)
     || File <- filelib:wildcard("**/*.erl"), File =/= Entry, "./" ++ File =/= Entry],
    ok = file:write_file(?ENTRY, atom_to_binary(compile_entry(Entry, Options))),
    halt(0).

%% The flags of erlc that bear on one compilation.
options([]) -> [];
options(["-I", Folder | Rest]) -> [{i, Folder} | options(Rest)];
options([Flag | Rest]) -> [option(Flag) | options(Rest)].

option("-I" ++ Folder) -> {i, Folder};
option("-Werror") -> warnings_as_errors;
option("-Wall") -> report_warnings;
option("-W") -> report_warnings;
option("+" ++ Text) -> term(Text);
option("-D" ++ Macro) ->
    case string:split(Macro, "=") of
        [Name] -> {d, list_to_atom(Name)};
        [Name, Value] -> {d, list_to_atom(Name), term(Value)}
    end;
option(Flag) ->
    fail("~ts is not one of -DNAME, -DNAME=VALUE, -IFOLDER, -W, -Wall, -Werror and +TERM", Flag).

term(Text) ->
    maybe
        {ok, Tokens, _} ?= erl_scan:string(Text ++ "."),
        {ok, Term} ?= erl_parse:parse_term(Tokens),
        Term
    else
        _ -> fail("~ts is not an Erlang term", Text)
    end.

fail(Format, Text) ->
    io:format("error: " ++ Format ++ "~n", [Text]),
    halt(1).

%% A script for escript needs no module and no exports, and may start with #!. What is compiled is
%% a copy that has those, with every line in its place.
compile_entry(Entry, Options) ->
    {ok, Source} = file:read_file(Entry),
    Header = case re:run(Source, "-\\s*module\\s*\\(") of
        nomatch -> "-module(solution). ";
        _ -> ""
    end,
    case {Header, Source, filename:extension(Entry)} of
        {_, <<"#!", _/binary>>, _} -> compile_script(Entry, [Header, "%", Source], Options);
        {"", _, ".erl"} -> compile_file(Entry, Options);
        _ -> compile_script(Entry, [Header, Source], Options)
    end.

compile_script(Entry, Text, Options) ->
    Copy = filename:join(os:getenv("TMPDIR", "/tmp"), "script.erl"),
    ok = file:write_file(Copy, Text),
    compile_file(Copy, [{source, Entry}, {i, filename:dirname(Entry)}, export_all,
                        nowarn_export_all | Options]).

compile_file(File, Options) ->
    case compile:file(File, Options) of
        {ok, Module, Code} ->
            ok = file:write_file(filename:join(".build", atom_to_list(Module) ++ ".beam"), Code),
            Module;
        _ ->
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
