"""Ordinary programs that trip up engines, beyond what test_languages.py asks of every language."""

import base64

import pytest

from harness.needs import lacking, require_language

pytestmark = pytest.mark.languages

MIB = 1 << 20

# Name: the request, and the fields of its result. Where no verdict is named, it is "ok".
CASES = {
    "a byte that is not UTF-8": (
        {"language": "c", "code": '#include <stdio.h>\nint main() { printf("a\\377z\\n"); }'},
        {"stdout": "a\ufffdz\n", "stdout_base64": base64.b64encode(b"a\xffz\n").decode()}),
    "a NUL in the output": (
        {"language": "perl", "code": 'print "x\\0y"'},
        {"stdout": "x\0y"}),
    "stdin that ends within a line": (
        {"language": "bash", "code": "od -An -c", "stdin": "1\r\n2"},
        {"stdout": "   1  \\r  \\n   2\n"}),
    "a data file keeps its mark and line ends": (
        {"language": "python", "code": "print(open('in.txt', 'rb').read())\r\n",
         "files": {"in.txt": "\ufeffa\r\n"}},
        {"stdout": "b'\\xef\\xbb\\xbfa\\r\\n'\n"}),
    "a sourced script with CRLF": (
        {"language": "bash", "code": ". ./lib.sh\r\necho \"[$word]\"\r\n",
         "files": {"lib.sh": "\ufeffword=x\r\n"}},
        {"stdout": "[x]\n"}),
    "a child that holds the pipes": (
        {"language": "bash", "code": "(sleep 600; echo late) &\necho done"},
        {"stdout": "done\n"}),
    "a crash names its signal": (
        {"language": "rust",
         "code": 'fn main() { println!("up"); unsafe { (16 as *mut u8).write_volatile(0) } }'},
        {"verdict": "runtime_error", "stdout": "up\n", "signal": "SIGSEGV", "exit_code": 139}),
    "a static array past the limit": (
        {"language": "cpp", "memory_mb": 32,
         "code": "volatile int table[450000000];\nint main() { for (auto &n : table) n = 1; }"},
        {"verdict": "oom", "oom": True, "stdout": ""}),
    "many threads at once": (
        {"language": "cpp", "code": """
            #include <latch>
            #include <thread>
            int main() {
                std::latch all(64);
                std::jthread threads[64];
                for (auto &thread : threads) thread = std::jthread([&] { all.arrive_and_wait(); });
            }"""},
        {}),
    "a source file that is included": (
        {"language": "c", "code": '#include "lib/twice.c"\nint main() { return twice(0); }',
         "files": {"lib/twice.c": "int twice(int n) { return 2 * n; }"}},
        {}),
    "Deno prints values without colour": (
        {"language": "typescript", "code": "console.log(1, false, undefined, ['a']);"},
        {"stdout": '1 false undefined [ "a" ]\n'}),
    "Node takes import statements": (
        {"language": "javascript", "code": "import { n } from './n.js';\nconsole.log(await n);",
         "files": {"n.js": "export const n = Promise.resolve(4);"}},
        {"stdout": "4\n", "stderr": ""}),
    "Java's main class is not public": (
        {"language": "java", "code": """
            interface Shape {}
            class Runner { public static void main(String... a) { System.out.print("ran"); } }"""},
        {"stdout": "ran"}),
    "Java without a class": (
        {"language": "java", "code": 'void main() { IO.print("ran"); }'},
        {"stdout": "ran"}),
    "Java without a main method": (
        {"language": "java", "code": "public class Library {}"},
        {"verdict": "compile_error",
         "stderr": "error: no class has a method public static void main(String[] args)\n"}),
    "Go with its own go.mod": (
        {"language": "golang", "code": 'package main\nimport "shop/tax"\nfunc main() { tax.Pay() }',
         "files": {"go.mod": "module shop\ngo 1.21\n",
                   "tax/tax.go": 'package tax\nfunc Pay() { print("paid") }'}},
        {"stderr": "paid"}),
    "Haskell's main in another module": (
        {"language": "haskell", "code": 'module Solution where\nmain = putStr "ran"'},
        {"stdout": "ran"}),
}

# Each makes garbage of a few times its limit, while little stays alive.
GARBAGE = {
    "javascript": "let a; for (let i = 0; i < 200; i++) a = new Array(250000).fill(i);",
    "typescript": "let a; for (let i = 0; i < 200; i++) a = new Array(250000).fill(i);",
    "java": "int[] a; void main() { for (int i = 0; i < 200; i++) a = new int[500000]; }",
    "dart": "var a; void main() { for (var i = 0; i < 200; i++) a = List.filled(250000, i); }",
}
CASES |= {f"garbage is collected within a lower limit in {language}":
          ({"language": language, "code": code, "memory_mb": 128}, {})
          for language, code in GARBAGE.items()}

# The runtime's own error, and neither a bare crash nor a kill for memory.
ENDLESS_RECURSION = {
    "javascript": ("const f = () => 1 + f(); f();", "Maximum call stack"),
    "typescript": ("const f = (): number => 1 + f(); f();", "Maximum call stack"),
    "java": ("int f() { return 1 + f(); } void main() { f(); }", "StackOverflowError"),
    "ruby": ("def f = 1 + f\nf", "stack level too deep"),
}


@pytest.fixture(scope="module")
def jobs(engine):
    return {name: engine.submit(**request) for name, (request, _) in CASES.items()
            if not lacking(request["language"])}


@pytest.mark.parametrize("name", CASES)
def test_case(engine, jobs, name):
    request, fields = CASES[name]
    require_language(request["language"])
    result = engine.result(jobs[name])
    expected = {"verdict": "ok"} | fields
    assert {field: result.get(field) for field in expected} == expected, result


@pytest.mark.parametrize("language", ENDLESS_RECURSION)
def test_endless_recursion_is_explained(engine, language):
    require_language(language)
    code, message = ENDLESS_RECURSION[language]
    result = engine.run(language=language, code=code)
    assert result["verdict"] == "runtime_error" and message in result["stderr"], result


def test_a_heavy_compile_is_outside_the_runs_limits(engine):
    result = engine.run(language="cpp", memory_mb=16, code=(
        "#include <bits/stdc++.h>\nint main() { std::cout << std::gcd(4, 6); }"))
    assert (result["verdict"], result["stdout"]) == ("ok", "2")
    assert result["memory_used_bytes"] < 16 * MIB
    assert result["time_used"] < result["compile"]["time_used"]
