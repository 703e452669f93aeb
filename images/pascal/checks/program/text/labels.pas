unit Labels;

{$mode objfpc}{$H+}

interface

function Labelled(const Line: String): String;

implementation

uses SysUtils;

function Labelled(const Line: String): String;
begin
  Result := Format('→ %s %d', [Line, Length(UTF8Decode(Line))]);
end;

end.
