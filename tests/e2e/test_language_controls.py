"""
What a request can control, in every language: the entry, arguments, env, buffering, stack and heap.

test_languages.py runs the programs of tests/languages/ as they are, line-buffered. Here each is
moved into a subfolder and renamed, and runs with line_buffered false.
"""

import functools
from pathlib import Path

import pytest

from harness.engine import ROOT, shipped_languages
from harness.needs import lacking, require_language

pytestmark = pytest.mark.languages

LANGUAGES = shipped_languages()
# The others take long to compile or to start, so they are tried only in the full run.
QUICK_LANGUAGES = {"bash", "c", "cpp", "java", "javascript", "lua", "perl", "php", "python", "ruby"}


def among(names):
    return pytest.mark.parametrize("language", [
        pytest.param(name, marks=[] if name in QUICK_LANGUAGES else [pytest.mark.full])
        for name in names])


each_language = among(LANGUAGES)

# The languages in which line_buffered makes a difference.
BUFFERED = {"python", "c", "cpp", "ruby", "perl", "lua", "clojure", "haskell"}
# The languages that follow stack_mb, and a depth that needs more than 64 MB and less than 512.
# Go and Haskell have no limit by default, so their depths only need more than 2 MB.
DEPTH = {"c": 3_000_000, "cpp": 3_000_000, "rust": 2_000_000, "java": 5_000_000,
         "clojure": 2_500_000, "javascript": 1_500_000, "typescript": 1_500_000,
         "ruby": 1_000_000, "dart": 3_000_000, "julia": 6_000_000, "golang": 2_000_000,
         "haskell": 2_000_000}

# Each prints $WORD, and 42 if its arguments took effect.
ARGUMENTS = {
    "python": ("import os, sys\nprint(os.environ['WORD'], sys._xoptions['n'])",
               {"interpreter_args": ["-X", "n=42"]}),
    "golang": ('package main\nimport ("fmt"; "os")\nvar n string\n'
               'func main() { fmt.Println(os.Getenv("WORD"), n) }',
               {"compile_args": ["-ldflags", "-X main.n=42"]}),
    "c": ("#include <stdio.h>\n#include <stdlib.h>\n__float128 sqrtq(__float128);\n"
          "#if __STDC_VERSION__ == 199901 && !__OPTIMIZE__\n"
          'int main(void) { printf("%s %d\\n", getenv("WORD"), (int)sqrtq(N)); }\n#endif',
          {"compile_args": ["-lquadmath", "-std=c99", "-O0", "-DN=42 * 42"]}),
    "cpp": ("#include <cstdio>\n#include <cstdlib>\n"
            'int main() { printf("%s %ld\\n", getenv("WORD"), __cplusplus - 201360); }',
            {"compile_args": ["-std=c++14", "-static"]}),
    "javascript": ("console.log(process.env.WORD, process.title)",
                   {"interpreter_args": ["--title", "42"]}),
    "typescript": ("console.log(Deno.env.get('WORD'), Error.stackTraceLimit)",
                   {"interpreter_args": ["--v8-flags=--stack-trace-limit=42"]}),
    "java": ("class A { public static void main(String[] two) throws Exception {"
             ' var main = A.class.getMethod("main", String[].class);'
             ' System.out.println(System.getenv("WORD") + " "'
             " + System.getProperty(main.getParameters()[0].getName() + two[0])); } }",
             {"compile_args": ["--release", "17", "-parameters"], "args": ["-Dx"],
              "interpreter_args": ["-Dtwo-Dx=42", "-Xmx32m", "-XX:+UseParallelGC"]}),
    "rust": ("fn main() { let async = if cfg!(debug_assertions) { 42 } else { 0 };"
             ' println!("{} {}", std::env::var("WORD").unwrap(), async); }',
             {"compile_args": ["--edition", "2015", "-C", "opt-level=0"]}),
    "ruby": ('puts "#{ENV["WORD"]} #{Prime.first(3).sum + 32}"',
             {"interpreter_args": ["-r", "prime"]}),
    "php": ('<?php echo getenv("WORD"), " ", ini_get("precision"), "\\n";',
            {"interpreter_args": ["-d", "precision=42"]}),
    "bash": ('echo "$WORD" 42 nothing*', {"interpreter_args": ["-O", "nullglob"]}),
    "perl": ('print "$ENV{WORD} ", sum(40, 2)', {"interpreter_args": ["-l", "-MList::Util=sum"]}),
    "lua": ('print(os.getenv("WORD") .. " " .. n)', {"interpreter_args": ["-e", "n = 42"]}),
    "dart": ("import 'dart:io';\nvoid main(List<String> a) { var n = 0; assert((n = 2) > 0); print("
             "'${Platform.environment['WORD']} ${const String.fromEnvironment('n')}$n${a.join()}');"
             " }",
             {"compile_args": ["-Dn=4", "--enable-asserts"], "args": [""],
              "interpreter_args": ["--enable-asserts"]}),
    "julia": ('println(ENV["WORD"], " ", 40 + Threads.nthreads())',
              {"interpreter_args": ["--threads", "2"]}),
    "r": ('writeLines(paste(Sys.getenv("WORD"), 42[!"package:stats" %in% search()]))',
          {"interpreter_args": ["--default-packages=base"]}),
    "elixir": ('IO.puts("#{System.get_env("WORD")} #{div(:erlang.system_info(:port_limit), 1024)'
               ' + 40}")', {"interpreter_args": ["--erl", "+Q 2048"]}),
    "erlang": ('-module(a).\nmain([A]) -> {ok, [[N]]} = init:get_argument(n),\n'
               '  io:format("~s ~b~s~s~n", [os:getenv("WORD"), ?N, N, A -- "-x"]).',
               {"compile_args": ["-DN=4", "+export_all", "+nowarn_export_all"], "args": ["-x"],
                "interpreter_args": ["-n", "2"]}),
    "clojure": ('(println (System/getenv "WORD") (System/getProperty (first *command-line-args*)))',
                {"interpreter_args": ["-Dn=42"], "args": ["n"]}),
    "haskell": ("import System.Environment\nmain :: IO ()\n"
                'main = getEnv "WORD" >>= \\case word -> putStrLn (word ++ " 42")',
                {"compile_args": ["-XLambdaCase", "-Wall", "-Werror"]}),
}

UNSYNCED = ("#include <iostream>\nint main(int one, char **) { std::ios::sync_with_stdio(false);"
            ' std::cout << "before\\n"; ')
C_CRASHES = """
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>
    int deep(int n) { volatile char pad[64] = { 1 }; return deep(n + 1) + pad[0]; }
    void own(int number) { _exit(7); }
    int main(int two, char **argv) {
        printf("before\\n");
        switch (*argv[1]) {
        case 'h': signal(SIGSEGV, own);
        case 'n': return *(volatile int *)16;
        case 'd': return deep(0);
        case 'z': return two / atoi("0");
        case 'e': _exit(7);
        }
    }"""
MAKEFILE = {"Makefile": "app: main.c\n\t$(CC) -o $@ $^\n",
            "main.c": '#include <stdio.h>\nint main() { puts("before"); return *(int *)16; }'}


def java_main(name):
    return f'class {name} {{ public static void main(String[] a) {{ IO.print("{name}"); }} }}'


def crashed(signal):
    return {"verdict": "runtime_error", "stdout": "before\n", "signal": signal}


def fully_buffered(language, code, **more):
    return {"language": language, "code": code, "line_buffered": False} | more


SPUN = {"verdict": "timeout", "stdout": "before\n"}
# Enough for a runtime that is slow to start.
SPIN_MS = {"clojure": 4000, "ruby": 1500}
SPINNERS = {"python": "print('before')\nwhile True: pass", "ruby": "puts 'before'\nloop {}",
            "perl": 'print "before\\n"; 1 while 1', "cpp": UNSYNCED + "for (;;) asm(\"\"); }",
            "clojure": '(print "before\\n") (loop [] (recur))',
            "haskell": 'main = putStrLn "before" >> print (length [1 :: Int ..])'}

# Name: the request, and the fields of its result. Where no verdict is named, it is "ok".
CASES = {
    "main.py with a helper that imports it": (
        {"language": "python", "files": {
            "main.py": "n = 4\nif __name__ == '__main__':\n    import helper",
            "helper.py": "import main\nprint(main.n)"}},
        {"stdout": "4\n"}),
    "main.cpp with a helper": (
        {"language": "cpp", "files": {"main.cpp": "int zero();\nint main() { return zero(); }",
                                      "zero.cpp": "int zero() { return 0; }"}}, {}),
    "Main.java wins over another main method": (
        {"language": "java", "files": {"A.java": java_main("A"), "Main.java": java_main("Main")}},
        {"stdout": "Main"}),
    "Java's one main method is found": (
        {"language": "java", "files": {"A.java": "class A {}", "B.java": java_main("B")}},
        {"stdout": "B"}),
    "Java's two main methods are named": (
        {"language": "java", "files": {"A.java": java_main("A"), "B.java": java_main("B")}},
        {"verdict": "compile_error", "stderr": "error: several classes have a main method: A, B; "
                                               "give the path of the main file as entry\n"}),
    "a Java entry that looks like an option": (
        {"language": "java", "entry": "-B.java",
         "files": {"A.java": java_main("A"), "-B.java": java_main("B")}},
        {"stdout": "B"}),
    "an option that javac lacks": (
        {"language": "java", "code": java_main("A"), "compile_args": ["-O9"]},
        {"verdict": "compile_error", "stderr": "error: invalid flag: -O9\n"}),
    "a flag that erlc lacks": (
        {"language": "erlang", "code": "-module(a).", "compile_args": ["-O2"]},
        {"verdict": "compile_error", "stderr": "error: -O2 is not one of -DNAME, -DNAME=VALUE, "
                                               "-IFOLDER, -W, -Wall, -Werror and +TERM\n"}),
    "Deno checks types when asked": (
        {"language": "typescript", "code": "let n: number = '';", "interpreter_args": ["--check"]},
        {"verdict": "runtime_error"}),
    "a Go command under cmd/": (
        {"language": "golang", "entry": "cmd/shop/shop.go", "files": {
            "go.mod": "module shop\ngo 1.21\n",
            "cmd/shop/shop.go": 'package main\nimport "shop/tax"\nfunc main() { tax.Pay() }',
            "tax/tax.go": 'package tax\nfunc Pay() { print("paid") }'}},
        {"stderr": "paid"}),
    "a program that make links is line-buffered": (
        {"language": "c", "files": MAKEFILE, "compile_command": "make", "run_command": "./app"},
        crashed("SIGSEGV")),
    "Clojure's print is line-buffered": (
        {"language": "clojure", "code": '(print "before\\n") (.halt (Runtime/getRuntime) 0)'},
        {"stdout": "before\n"}),
    "Clojure's buffer survives an exception": (
        fully_buffered("clojure", '(print "before\\n") (/ 1 0)'),
        {"verdict": "runtime_error", "stdout": "before\n"}),
    "Ruby flushes lines, not prints": (
        {"language": "ruby", "code": 'print 1, 2; puts; $stdout << 3 << "\\n"; print 4; exit!(0)'},
        {"stdout": "12\n3\n"}),
    "unsynchronised cout survives a crash": (
        fully_buffered("cpp", UNSYNCED + "return *(volatile int *)16; }"), crashed("SIGSEGV")),
    "Python survives a crash of the interpreter": (
        fully_buffered("python", "import ctypes\nprint('before')\nctypes.string_at(16)"),
        crashed("SIGSEGV")),
    "Python survives an abort": (
        fully_buffered("python", "import os\nprint('before')\nos.abort()"), crashed("SIGABRT")),
    "Haskell survives a crash": (
        fully_buffered("haskell", 'import Foreign\nmain = putStrLn "before" >> poke nullPtr \'x\''),
        crashed("SIGSEGV")),
    "Perl survives a crash of the interpreter": (
        fully_buffered("perl", 'print "before\\n"; unpack "p", pack "Q", 16'), crashed("SIGSEGV")),
}
CASES |= {f"{language} flushes at the CPU limit": (
    fully_buffered(language, code, cpu_time_ms=SPIN_MS.get(language, 500),
                   timeout_ms=60000), SPUN) for language, code in SPINNERS.items()}

# An exit that flushes nothing loses what is in the buffer, which shows that there is one.
SUDDEN_EXITS = {
    "python": "import os\nprint('before')\nos._exit(0)", "ruby": "puts 'before'\nexit!(0)",
    "perl": 'use POSIX (); print "before\\n"; POSIX::_exit(0)'}
CASES |= {f"{language} buffers when asked": (fully_buffered(language, code), {"stdout": ""})
          for language, code in SUDDEN_EXITS.items()}

# Each keeps N megabytes in small objects, which live on the runtime's own heap.
KEEPERS = {
    "java": "static List<long[]> all = new LinkedList<>(); void main(String[] a) {"
            " for (int i = Integer.parseInt(a[0]) * 128; i > 0; i--) all.add(new long[1024]); }",
    "clojure": "(def all (vec (repeatedly (* 128 (parse-long (first *command-line-args*)))"
               " #(long-array 1024))))",
    "javascript": "const all = [];\nwhile (all.length < process.argv[2] * 128)"
                  " all.push(new Array(1024).fill(0.5));",
    "dart": "void main(List<String> a) { print(List.generate(int.parse(a[0]) * 128,"
            " (i) => List.filled(1024, i)).isEmpty); }",
}
KEEPERS["typescript"] = KEEPERS["javascript"]


def program_job(language):
    """The language's program in the folder "my app", with the main file named start."""
    folder = ROOT / "tests/languages" / language
    filename = LANGUAGES[language]["filename"]
    entry = f"my app/start{Path(filename).suffix}"
    # Bash and R look for helpers from the work folder.
    helpers = "" if language in ("bash", "r") else "my app/"
    files = {entry if name == filename else helpers + name: (folder / name).read_text()
             for name in (str(path.relative_to(folder)) for path in folder.rglob("*")
                          if path.is_file() and path.suffix != ".pyc")}
    tests = [{"name": "echo", "args": ["echo"], "stdin": "plain\n"},
             {"name": "raise", "args": ["raise"]},
             {"name": "hog", "args": ["hog"]}]
    if language in DEPTH:
        deep = {"args": ["deep", str(DEPTH[language])], "memory_mb": 1024}
        tests += [deep | {"name": "large stack", "stack_mb": 512},
                  deep | {"name": "small stack", "stack_mb": 2}]
    if language in BUFFERED:
        tests.append({"name": "hang", "args": ["hang"],
                      "timeout_ms": LANGUAGES[language]["timeout_ms"] // 3})
    return {"files": files, "entry": entry, "line_buffered": False, "tests": tests}


def arguments_job(language):
    """It also has the kind of arguments that the language has no use for."""
    code, fields = ARGUMENTS[language]
    return {"code": code, "env": {"WORD": "$a 'b'", "HOME": "/nowhere"},
            "compile_args": ["--unused"], "interpreter_args": ["--unused"]} | fields


@pytest.fixture(scope="module")
def outcome(engine):
    """A job's warnings and result. It runs once, for all the tests that look at it."""
    @functools.cache
    def run(job, language):
        require_language(language)
        job_id = engine.submit(language=language, **job(language))
        result = engine.result(job_id)
        return engine.record(job_id).get("warnings", []), result
    return run


@pytest.fixture
def named(outcome, language):
    def find(name):
        _, result = outcome(program_job, language)
        assert result["verdict"] not in ("compile_error", "internal_error"), result
        return next(test for test in result["tests"] if test["name"] == name)
    return find


def warned_of(warnings, *fields):
    return {field for field in fields if any(field in warning for warning in warnings)}


@each_language
def test_an_entry_in_a_subfolder_finds_its_helpers(named):
    run = named("echo")
    assert (run["stdout"], run["stderr"], run["verdict"]) == ("→ plain 5\n", "", "ok")


@each_language
def test_arguments_and_env_take_effect_or_get_a_warning(outcome, language):
    warnings, result = outcome(arguments_job, language)
    assert (result["verdict"], result["stdout"]) == ("ok", "$a 'b' 42\n"), result
    kinds = {"compile_args", "interpreter_args"}
    assert warned_of(warnings, *kinds) == kinds - set(ARGUMENTS[language][1])


@each_language
def test_line_buffered_gets_a_warning_where_it_changes_nothing(outcome, language):
    warnings, _ = outcome(program_job, language)
    assert warned_of(warnings, "line_buffered", "entry") == (
        set() if language in BUFFERED else {"line_buffered"})


@each_language
def test_buffered_output_survives_an_error(named):
    run = named("raise")
    assert (run["verdict"], run["stdout"]) == ("runtime_error", "before\n")


@among(sorted(BUFFERED))
def test_buffered_output_survives_a_timeout(engine, named, language):
    run = named("hang")
    # On a busy machine the runtime may not have started within the short limit.
    if not run["stdout"]:
        longer = [{"args": ["hang"], "timeout_ms": 20000}]
        run = engine.run(language=language, **program_job(language) | {"tests": longer})["tests"][0]
    assert (run["verdict"], run["stdout"]) == ("timeout", "before\n")


@each_language
def test_filling_the_memory_is_an_oom(named):
    assert named("hog")["verdict"] == "oom"


@pytest.mark.backend
@among(DEPTH)
def test_the_stack_follows_stack_mb(named, language):
    large, small = named("large stack"), named("small stack")
    assert (large["verdict"], large["stdout"]) == ("ok", f"{DEPTH[language]}\n"), large
    assert (small["verdict"], small["stdout"]) == ("runtime_error", ""), small


@among(KEEPERS)
def test_the_heap_follows_memory_mb(engine, language):
    require_language(language)
    small = 128 if language == "clojure" else 64
    result = engine.run(language=language, code=KEEPERS[language], tests=[
        {"memory_mb": limit, "args": [str(kept)]}
        for limit, kept in ((small, 8), (small, small), (1024, 640))])
    assert [test["verdict"] for test in result["tests"]] == ["ok", "oom", "ok"], result


@pytest.fixture(scope="module")
def jobs(engine):
    return {name: engine.submit(**request) for name, (request, _) in CASES.items()
            if not lacking(request["language"])}


@pytest.mark.parametrize("name", CASES)
def test_case(engine, jobs, name):
    request, fields = CASES[name]
    result = engine.result(jobs[name])
    expected = {"verdict": "ok"} | fields
    assert {field: result.get(field) for field in expected} == expected, result


@pytest.mark.backend
def test_a_crash_in_c_keeps_the_buffer_and_the_signal(engine):
    modes = ["null", "deep", "zero", "handler", "exit"]
    tests = [{"args": [mode]} for mode in modes]
    result = engine.run(**fully_buffered("c", C_CRASHES, tests=tests))
    assert [(test["stdout"], test["exit_code"]) for test in result["tests"]] == [
        ("before\n", 139), ("before\n", 139), ("before\n", 136), ("", 7), ("", 7)]


@pytest.mark.backend
def test_the_address_sanitizer_reports_an_overflow_and_no_leak(engine):
    result = engine.run(**fully_buffered(
        "c", "#include <stdio.h>\n#include <stdlib.h>\nint main(int count, char **argv) {"
        ' puts("before"); volatile char *two = malloc(2); two[count] = 1; }',
        compile_args=["-fsanitize=address"], tests=[{}, {"args": ["past the end"]}]))
    within, past = result["tests"]
    assert (within["verdict"], within["stderr"]) == ("ok", "")
    assert (past["verdict"], past["stdout"]) == ("runtime_error", "before\n")
    assert "heap-buffer-overflow" in past["stderr"]
