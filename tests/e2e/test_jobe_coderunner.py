"""For each of CodeRunner's built-in question types, a run of the form that it sends to Jobe."""

import sqlite3

import pytest

from harness import jobe
from harness.engine import Engine
from harness.language_choice import CORE_LANGUAGES
from harness.needs import require_language, require_stack
from harness.patient import patient_languages

pytestmark = pytest.mark.languages

LINK = {"linkargs": ["-lm"]}
JAVA = {"memorylimit": 2000}
# It writes the answer to a file, builds it, and runs it with the test's input.
MULTILANGUAGE = """
import subprocess
open({name!r}, "w").write({source!r})
for command, env in {build!r}:
    subprocess.run(command, env=env, check=True)
print(subprocess.check_output({run!r}, text=True), end="")
"""
SQL = """
import shutil, subprocess
shutil.copyfile("squares.db", "squares")
print(subprocess.check_output(["sqlite3", "squares"], text=True,
                              input="select square from t where n = 7;"), end="")
"""


def multilanguage(name, source, run, build=None, env=None):
    script = MULTILANGUAGE.format(name=name, source=source, run=run.split(),
                                  build=[(build.split(), env)] if build else [])
    return "polyglot", "python3", None, script, {"memorylimit": 16000, "numprocs": 50}


def java(name, members, statement):
    source = (f"public class {name} {{ {members}\n"
              f"  public static void main(String[] args) {{ {statement} }} }}")
    return "java", "java", f"{name}.java", source, JAVA


# Our language, Jobe's, the source's name if not the usual, the source, and its parameters.
# With 7 as its input, each prints 49.
TYPES = {
    "c_function": ("c", "c", None, "#include <math.h>\n#include <stdio.h>\n"
                   "double square(double n) { return pow(n, 2); }\n"
                   'int main() { printf("%g\\n", square(sqrt(getchar() - 6))); }', LINK),
    "c_program": ("c", "c", None, "#include <stdio.h>\nint main() { int n; "
                  'if (scanf("%d", &n) == 1) printf("%d\\n", n * n); }', LINK),
    "cpp_function": ("cpp", "cpp", None, "#include <cstdio>\nint square(int n) { return n * n; }\n"
                     'int main() { std::printf("%d\\n", square(7)); }', LINK),
    "cpp_program": ("cpp", "cpp", None, "#include <iostream>\nint main() { int n; "
                    'std::cin >> n; std::cout << n * n << "\\n"; }', LINK),
    "java_class": java("__tester__", "static class Square { int of = 49; }",
                       "System.out.println(new Square().of);"),
    "java_method": java("__tester__", "static int square(int n) { return n * n; }",
                        "System.out.println(square(7));"),
    "java_program": java("Squarer", "", "int n = new java.util.Scanner(System.in).nextInt(); "
                         "System.out.println(n * n);"),
    "nodejs": ("javascript", "nodejs", "__tester__.js",
               "console.log(process.execArgv.includes('--use_strict') && 49);",
               {"memorylimit": 1000, "sourcefilename": "__tester__.js"}),
    "octave_function": ("octave", "octave", "prog", "1;\nfunction s = square(n)\n s = n * n;\nend\n"
                        "format free\ndisp(square(7));",
                        {"memorylimit": 1000, "sourcefilename": "prog"}),
    "pascal_function": ("pascal", "pascal", None, "function square(n: integer): integer;\n"
                        "begin square := n * n end;\nbegin writeln(square(7)); end.", {}),
    "pascal_program": ("pascal", "pascal", None,
                       "program p; var n: integer; begin readln(n); writeln(n * n) end.", {}),
    "php": ("php", "php", None, '<?php\necho 7 * 7, "\\n";', {"memorylimit": 500000}),
    "python3": ("python", "python3", None, "print(7 * 7)", {}),
    "python3_w_input": ("python", "python3", None, "print(int(input()) ** 2)", {}),
    **dict.fromkeys(["directed_graph", "undirected_graph"], (
        "python", "python3", None, "import json\nprint(json.loads('{\"nodes\": 49}')['nodes'])",
        {})),
    "sql": ("polyglot", "python3", None, SQL, {"memorylimit": 500}),
    "multilanguage-c": multilanguage(
        "a.c", '#include <stdio.h>\nint main(void) { puts("49"); }', "./a",
        "gcc -std=c99 -Wall -Werror -o a a.c"),
    "multilanguage-cpp": multilanguage(
        "a.cpp", '#include <iostream>\nint main() { std::cout << "49\\n"; }', "./a",
        "g++ -Wall -Werror -o a a.cpp"),
    "multilanguage-java": multilanguage(
        "A.java", "public class A { public static void main(String[] a) { "
        "System.out.println(49); } }", "java -Xss16m -Xmx500m A",
        "javac -J-Xss64m -J-Xmx4g A.java"),
    "multilanguage-python3": multilanguage("a.py", "print(int(input()) ** 2)", "python3 a.py"),
    "multilanguage-perl": multilanguage("a.pl", 'print 49, "\\n";', "perl -w a.pl"),
    "multilanguage-ruby": multilanguage("a.rb", "puts 49", "ruby -w a.rb"),
    "multilanguage-php": multilanguage("a.php", '<?php echo "49\\n";', "php a.php"),
    "multilanguage-javascript": multilanguage("a.js", "console.log(49)", "node a.js"),
    "multilanguage-golang": multilanguage(
        "a.go", 'package main\nimport "fmt"\nfunc main() { fmt.Println(49) }', "./a.exe",
        "go build -o a.exe a.go", {"GOCACHE": "/tmp/.go-cache"}),
    "multilanguage-c#": multilanguage(
        "a.cs", "class A { static void Main() { System.Console.WriteLine(49); } }", "mono a.exe",
        "mcs -out:a.exe a.cs", {}),
}


@pytest.fixture(scope="module")
def engine(request):
    require_stack()
    needed = {TYPES[item.callspec.params["question_type"]][0] for item in request.session.items
              if item.module is request.module and hasattr(item, "callspec")}
    with Engine(languages=patient_languages("java", *needed), WARM_POOL_SIZE=0) as running:
        yield running


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    path = tmp_path_factory.mktemp("sql") / "squares.db"
    with sqlite3.connect(path) as connection:
        connection.executescript("create table t (n, square); insert into t values (7, 49);")
    return path.read_bytes()


@pytest.mark.parametrize("question_type", [
    pytest.param(name, marks=[] if row[0] in CORE_LANGUAGES else [pytest.mark.further_languages])
    for name, row in TYPES.items()])
def test_question_type(engine, database, question_type):
    ours, language, name, source, parameters = TYPES[question_type]
    require_language(ours)
    result = jobe.run(engine, language, source, {"squares.db": database}, input="7\n",
                      sourcefilename=name or f"__tester__.{language}", jobeserver="localhost",
                      parameters={"cputime": 30} | parameters)
    assert [result[field] for field in ("outcome", "cmpinfo", "stdout", "stderr")] == [
        15, "", "49\n", ""]


def test_java_without_a_name_is_named_after_its_class_and_has_spaces_in_traces(engine):
    source = java("Thrower", "", "throw new Error();")[3]
    result = jobe.run(engine, "java", source, sourcefilename="prog.java",
                      parameters={"cputime": 30})
    assert result["outcome"] == 12
    assert "\n        at Thrower.main(Thrower.java:2)" in result["stderr"]
