package text;
  // Bytes that start with the bits 10 continue a character.
  task automatic print_label(input reg [8*80-1:0] line);
    integer length = 0;
    for (integer i = 0; i < 80; i++) length += line[8*i+:8] != 0 && line[8*i+6+:2] != 2'b10;
    $display("→ %0s %0d", line, length);
  endtask
endpackage
