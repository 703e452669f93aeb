{
  Makes what a program has printed survive a crash or a time limit.

  Output is flushed by line, as on a terminal. With CEE_LINE_BUFFERED=0 it has a large buffer, which
  is flushed at a limit, whose signal is SIGXCPU. A crash is a run-time error, and flushes by itself.
}
unit CeeStart;

interface

implementation

uses BaseUnix;

type
  TWriter = procedure(var Stream: TextRec);

var
  Buffer: array[1..16384] of Char;

{ The library calls this after each Write and WriteLn. }
procedure FlushLines(var Stream: TextRec);
begin
  if IndexByte(Stream.BufPtr^, Stream.BufPos, 10) >= 0 then
    TWriter(Stream.InOutFunc)(Stream);
end;

procedure FlushAndDie(Signal: LongInt); cdecl;
begin
  Flush(Output);
  FpSignal(Signal, SignalHandler(SIG_DFL));
  FpKill(FpGetPid, Signal);
end;

function IsLineBuffered: Boolean;
var
  Setting: PChar;
begin
  Setting := FpGetEnv(PChar('CEE_LINE_BUFFERED'));
  IsLineBuffered := (Setting = nil) or (Setting^ <> '0');
end;

initialization
  TextRec(StdErr).FlushFunc := TextRec(StdErr).InOutFunc;
  TextRec(ErrOutput).FlushFunc := TextRec(ErrOutput).InOutFunc;
  if IsLineBuffered then
  begin
    TextRec(Output).FlushFunc := @FlushLines;
    TextRec(StdOut).FlushFunc := @FlushLines;
  end
  else
  begin
    SetTextBuf(Output, Buffer);
    FpSignal(SIGXCPU, @FlushAndDie);
  end;
end.
