program Solution;

{$mode objfpc}{$H+}

uses SysUtils, Classes, Math, DateUtils, Generics.Collections, Contnrs, Unix, UnixUtil, Labels;

function Depth(N: LongInt): LongInt;
begin
  if N = 0 then Result := 0 else Result := Max(Depth(N - 1), 0) + 1;
end;

procedure CopyDevices;
var
  Source, Target: Text;
  Line: String;
begin
  Assign(Source, '/dev/stdin');
  Reset(Source);
  Assign(Target, '/dev/stdout');
  Rewrite(Target);
  ReadLn(Source, Line);
  WriteLn(Target, Line);
  Close(Target);
end;

procedure Hog;
var
  Block: Pointer;
begin
  repeat
    Block := GetMem(8 shl 20);
    FillChar(Block^, 8 shl 20, 1);
  until False;
end;

procedure Usual;
var
  Words: TStringList;
  Path: String;
begin
  Path := GetTempFileName;
  Words := TStringList.Create;
  Words.Add('scratch');
  Words.SaveToFile(Path);
  Words.LoadFromFile(Path);
  ReadTimezoneFile('/usr/share/zoneinfo/Asia/Kolkata');
  GetLocalTimezone(0);
  WriteLn(FormatDateTime('hh:nn', UnixToDateTime(TZSeconds)), ' ', Sqrt(2):0:3, ' ', Words[0]);
end;

var
  Line: String;
  I: LongInt;
begin
  case ParamStr(1) of
    'echo':
      while not EOF do
      begin
        ReadLn(Line);
        WriteLn(Labelled(Line));
      end;
    'devices': CopyDevices;
    'args': for I := 2 to ParamCount do WriteLn(ParamStr(I));
    'exit':
      begin
        for I := 1 to 20000 do WriteLn('0123456789');
        Halt(3);
      end;
    'raise':
      begin
        WriteLn('before');
        raise Exception.Create('boom');
      end;
    'hang':
      begin
        WriteLn('before');
        Sleep(60000);
      end;
    'hog': Hog;
    'deep': WriteLn(Depth(StrToInt(ParamStr(2))));
    'usual': Usual;
  end;
end.
