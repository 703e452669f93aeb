with Ada.Strings.UTF_Encoding.Wide_Wide_Strings;

package body Labels is
   function Label (Line : String) return String is
      Letters : constant Wide_Wide_String := Ada.Strings.UTF_Encoding.Wide_Wide_Strings.Decode (Line);
   begin
      return "→ " & Line & Natural'Image (Letters'Length);
   end Label;
end Labels;
