module modes;
  import text::print_label;

  localparam STDIN = 32'h8000_0000;
  reg [8*80:1] line;
  string kept[$];
  integer n, source, target;

  function automatic integer depth(input integer n);
    if (n == 0) return 0;
    return depth(n - 1) + 1;
  endfunction

  initial begin
    if ($test$plusargs("echo")) while ($fgets(line, STDIN)) print_label(line >> 8);
    if ($test$plusargs("devices")) begin
      source = $fopen("/dev/stdin", "r");
      target = $fopen("/dev/stdout", "w");
      while ($fgets(line, source)) $fwrite(target, "%0s", line);
    end
    if ($value$plusargs("word=%s", line)) $display("%0s", line);
    if ($test$plusargs("exit")) begin
      repeat (20000) $display("0123456789");
      $finish_and_return(3);
    end
    if ($test$plusargs("raise")) begin
      $display("before");
      $fatal(1, "boom");
    end
    if ($test$plusargs("hang")) begin
      $display("before");
      forever #1;
    end
    if ($test$plusargs("hog")) begin
      kept.push_back("12345678");
      forever kept.push_back({kept[kept.size()-1], kept[kept.size()-1]});
    end
    if ($value$plusargs("deep=%d", n)) $display("%0d", depth(n));
    if ($test$plusargs("usual")) begin
      target = $fopen("/tmp/word", "w");
      $fwrite(target, "scratch");
      $fclose(target);
      source = $fopen("/tmp/word", "r");
      n = $fgets(line, source);
      $display("%.3f %0s", $sqrt(2), line);
    end
  end
endmodule
