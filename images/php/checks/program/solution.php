<?php
require "text/label.php";

function depth($n) {
    return $n ? 1 + depth($n - 1) : 0;
}

switch ($argv[1]) {
case "echo":
    while (($line = fgets(STDIN)) !== false) echo label(rtrim($line, "\n")), "\n";
    break;
case "devices":
    file_put_contents("/dev/stdout", file_get_contents("/dev/stdin"));
    break;
case "args":
    echo implode("\n", array_slice($argv, 2)), "\n";
    break;
case "exit":
    echo str_repeat("0123456789\n", 20000);
    exit(3);
case "raise":
    echo "before\n";
    throw new Exception("boom");
case "hang":
    echo "before\n";
    sleep(60);
    break;
case "hog":
    for (;;) $kept[] = str_repeat("x", 8 << 20);
case "deep":
    echo depth((int)$argv[2]), "\n";
    break;
case "usual":
    assert(ctype_digit(gmp_strval(gmp_pow(2, 99))) && json_decode("[1]"));
    date_default_timezone_set("Asia/Kolkata");
    $path = tempnam(sys_get_temp_dir(), "note");
    file_put_contents($path, "scratch");
    echo date("H:i", 0), " ", bcsqrt("2", 3), " ", file_get_contents($path), "\n";
}
