"""Each row of compatible/judge0.json runs a program as Judge0's clients write it, on its image."""

import json
import re

import pytest

from harness.engine import ROOT, Engine, shipped_languages
from harness.images import image_id
from harness.judge0 import Judge0, zipped
from harness.needs import require_stack
from harness.wait import wait_for

pytestmark = pytest.mark.further_languages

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
# Each way to run a row gets an id of its own, or its later choices would never be taken.
CHOICES = [row | {"ids": [1000 + place], "runs_on": [language]} for place, (row, language)
           in enumerate((row, language) for row in ROWS for language in row["runs_on"])]


@pytest.fixture(scope="module")
def judge0():
    require_stack()
    wanted = {language for row in ROWS for language in row["runs_on"]}
    built = {name: entry for name, entry in shipped_languages().items()
             if name in wanted and image_id(entry["image"])}
    engine = Engine(languages=built, WARM_POOL_ENABLED=False, COMPILE_CACHE_MB=512)
    (engine.folder / "compatible").mkdir()
    (engine.folder / "compatible" / "judge0.json").write_text(
        json.dumps({"format": 1, "languages": ROWS + CHOICES}))
    with engine:
        wait_for(lambda: all(each["available"] for each in engine.get_json("/languages")),
                 engine.log, 600)
        yield Judge0(engine)


def assert_says_hello(judge0, number, **fields):
    listed = judge0.get(f"/languages/{number}")
    if listed.status_code == 404:
        assert not any(image_id(shipped_languages()[name]["image"])
                       for row in ROWS + CHOICES if number in row["ids"] for name in row["runs_on"])
        pytest.skip(f"no image is built for {number}")
    name = listed.json()["name"]
    assert "(" not in name or re.search(r"\d+\.\d+", name)
    source = next(text for start, text in PROGRAMS.items() if name.startswith(start))
    if not source:
        fields["additional_files"] = zipped({"run": "echo hello"})
    found = judge0.judge(number, source, **fields)
    assert found["status_id"] == 3 and not found["stderr"], [
        name, *(found[field] for field in ("status", "message", "stderr", "compile_output"))]
    assert found["stdout"] == "hello\n" or "Test" in name and "hello\n" in found["stdout"]


@pytest.mark.parametrize("row", CHOICES, ids=lambda row: f"{row['name']} on {row['runs_on'][0]}")
def test_each_choice_of_a_row_runs_through_the_sandboxs_shell(judge0, row):
    # A comment is no word, so it suits every compiler and program.
    fields = {"command_line_arguments": "# nothing"}
    if judge0.get(f"/languages/{row['ids'][0]}").json().get("compile_cmd"):
        fields["compiler_options"] = "# nothing"
    assert_says_hello(judge0, row["ids"][0], **fields)


@pytest.mark.parametrize("number", sorted({number for row in ROWS for number in row["ids"]}))
def test_hello_through_every_id(judge0, number):
    assert_says_hello(judge0, number)
