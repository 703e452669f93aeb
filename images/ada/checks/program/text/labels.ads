package Labels is
   function Label (Line : String) return String;
end Labels;
