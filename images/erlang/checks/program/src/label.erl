-module(label).
-export([format/1]).
-include("label.hrl").

format(Line) -> io_lib:format("~ts ~ts ~b", [?ARROW, Line, string:length(Line)]).
