with Ada.Calendar.Formatting;
with Ada.Calendar.Time_Zones;
with Ada.Command_Line; use Ada.Command_Line;
with Ada.Environment_Variables;
with Ada.Float_Text_IO;
with Ada.Numerics.Elementary_Functions;
with Ada.Strings.Fixed;
with Ada.Text_IO; use Ada.Text_IO;
with Labels;

procedure Solution is
   function Depth (N : Natural) return Natural is
      One : Natural := 1 with Volatile;
      Below : constant Natural := (if N = 0 then 0 else Depth (N - 1));
   begin
      return (if N = 0 then 0 else Below + One);
   end Depth;

   procedure Usual is
      use Ada.Calendar;
      Epoch : constant Time := Formatting.Time_Of (1970, 1, 1);
      File  : File_Type;
      Root  : Float;
   begin
      declare
         task Worker;
         task body Worker is
         begin
            Root := Ada.Numerics.Elementary_Functions.Sqrt (2.0);
         end Worker;
      begin
         Create (File);
         Put_Line (File, "scratch");
         Reset (File, In_File);
      end;
      Ada.Environment_Variables.Set ("TZ", "Asia/Kolkata");
      Put (Formatting.Image (Epoch, Time_Zone => Time_Zones.UTC_Time_Offset (Epoch)) (12 .. 16));
      Ada.Float_Text_IO.Put (Root, Fore => 2, Aft => 3, Exp => 0);
      Put_Line (" " & Get_Line (File));
   end Usual;

   Mode           : constant String := Argument (1);
   Source, Target : File_Type;
   Kept           : access String with Volatile;
begin
   if Mode = "echo" then
      while not End_Of_File loop
         Put_Line (Labels.Label (Get_Line));
      end loop;
   elsif Mode = "devices" then
      Open (Source, In_File, "/dev/stdin");
      Open (Target, Out_File, "/dev/stdout");
      Put_Line (Target, Get_Line (Source));
      Close (Target);
   elsif Mode = "args" then
      for Position in 2 .. Argument_Count loop
         Put_Line (Argument (Position));
      end loop;
   elsif Mode = "exit" then
      for Count in 1 .. 20_000 loop
         Put_Line ("0123456789");
      end loop;
      Set_Exit_Status (3);
   elsif Mode = "raise" then
      Put_Line ("before");
      raise Program_Error with "boom";
   elsif Mode = "hang" then
      Put_Line ("before");
      delay 60.0;
   elsif Mode = "hog" then
      loop
         Kept := new String'(1 .. 8_000_000 => 'x');
      end loop;
   elsif Mode = "deep" then
      Put_Line (Ada.Strings.Fixed.Trim (Depth (Natural'Value (Argument (2)))'Image, Ada.Strings.Left));
   else
      Usual;
   end if;
end Solution;
