"""Each row of compatible/judge0.json runs a program as Judge0's clients write it, on its image."""

import json

import pytest

from harness.engine import ROOT, shipped_languages
from harness.images import image_id
from harness.judge0 import Judge0, encoded, zipped

pytestmark = pytest.mark.full

ROWS = json.loads((ROOT / "compatible" / "judge0.json").read_text())["languages"]
C = '#include <stdio.h>\nint main(void) { puts("hello"); }'
# By the start of a row's name.
PROGRAMS = {
    "Python for ML": "import numpy\nprint(numpy.array(['hello'])[0])",
    "Python": "print('hello')",
    "C++ Test": '#include <gtest/gtest.h>\nTEST(A, B) { puts("hello"); }',
    "C++": '#include <iostream>\nint main() { std::cout << "hello" << std::endl; }',
    "C#": 'public class Hello { public static void Main() { System.Console.WriteLine("hello"); } }',
    "C (": C,
    "Objective-C": C,
    "JavaScript": 'require("fs").writeSync(1, "hello\\n")',
    "Java Test": 'class MainTest { @org.junit.jupiter.api.Test void a() { '
                 'System.out.println("hello"); } }',
    "Java": 'public class Main { public static void main(String[] a) { '
            'System.out.println("hello"); } }',
    "TypeScript": 'const word: string = "hello"; console.log(word);',
    "Go": 'package main\nimport "fmt"\nfunc main() { fmt.Println("hello") }',
    "Rust": 'fn main() { println!("hello"); }',
    "PHP": '<?php echo "hello\\n";',
    "R (": 'cat("hello\\n")',
    "Ruby": 'puts "hello"',
    "Bash": "echo hello",
    "Perl": 'print "hello\\n";',
    "Lua": 'print("hello")',
    "Elixir": 'IO.puts "hello"',
    "Erlang": 'main(_) ->\n    io:fwrite("hello\\n").\n',
    "Haskell": 'main = putStrLn "hello"',
    "Clojure": '(println "hello")',
    "Dart": 'void main() { print("hello"); }',
    "Visual Basic": 'Public Module Program\nPublic Sub Main()\nConsole.WriteLine("hello")\n'
                    "End Sub\nEnd Module\n",
    "F#": 'printfn "hello"\n',
    "Kotlin": 'fun main() { println("hello") }',
    "Scala": 'object Main { def main(args: Array[String]) = { println("hello") } }',
    "Groovy": 'println "hello"',
    "Swift": 'print("hello")',
    "D (": 'import std.stdio;\nvoid main() { writeln("hello"); }',
    "Pascal": "program Hello;\nbegin\nwriteln('hello')\nend.",
    "Fortran": "program main\nprint '(a)', 'hello'\nend\n",
    "COBOL": 'IDENTIFICATION DIVISION.\nPROGRAM-ID. MAIN.\nPROCEDURE DIVISION.\nDISPLAY "hello".\n'
             "STOP RUN.\n",
    "Assembly": "global _start\nsection .text\n_start: mov eax, 1\nmov edi, 1\nmov rsi, text\n"
                "mov edx, 6\nsyscall\nmov eax, 60\nxor edi, edi\nsyscall\ntext: db 'hello', 10\n",
    "OCaml": 'print_endline "hello"',
    "Common Lisp": '(write-line "hello")',
    "Prolog": ":- initialization(main).\nmain :- write(hello), nl.\n",
    "Octave": 'printf("hello\\n");',
    "Nim": 'echo "hello"',
    "SQL": "CREATE TABLE t (a); INSERT INTO t VALUES ('hello'); SELECT a FROM t;",
    "Plain Text": "hello\n",
    "Executable": "#!/bin/sh\necho hello\n",
    "Multi-file": "",
}
PAIRS = [pytest.param(row, language, id=f"{row['ids'][0]}-{language}")
         for row in ROWS for language in row["runs_on"]]


@pytest.mark.parametrize("row, language", PAIRS)
def test_hello_through_every_id(start_engine, row, language):
    entries = shipped_languages(language)
    if not image_id(entries[language]["image"]):
        pytest.skip(f"{language} has no image")
    # With the one language, no row of another can take its ids.
    judge0 = Judge0(start_engine(languages=entries, WARM_POOL_ENABLED=False, MAX_WORKERS=1,
                                 COMPILE_CACHE_MB=256))
    source = next(text for start, text in PROGRAMS.items() if row["name"].startswith(start))
    files = {} if "file" in row else {"additional_files": zipped({"run": "echo hello"})}
    names = {each["id"]: each["name"] for each in judge0.get_json("/languages")}
    for number in row["ids"]:
        assert names[number].startswith(row["name"].partition("{")[0])
        assert "{" not in names[number] and not names[number].endswith(("(0)", " 0)"))
        # The last takes the way through the sandbox's shell.
        words = {"command_line_arguments": "''" if language != "sql" else "-batch"}
        fields = files | (words if number == row["ids"][-1] else {})
        found = judge0.poll(judge0.create(number, encoded(source), "base64_encoded=true",
                                          wall_time_limit=20, **fields)["token"])
        assert (found["status_id"], found["stderr"]) == (3, None), found
        assert found["stdout"] == "hello\n" or "Test" in row["name"] and "hello\n" in found["stdout"]
