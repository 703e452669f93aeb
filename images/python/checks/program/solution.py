import sys
import time

from text.label import label


def depth(n):
    return n and 1 + depth(n - 1)


def usual():
    import asyncio
    import ctypes
    import datetime
    import decimal
    import getpass
    import hashlib
    import locale
    import lzma
    import multiprocessing
    import sqlite3
    import tempfile
    import zoneinfo

    assert asyncio.run(asyncio.sleep(0, 1)) and ctypes.c_int(1) and hashlib.sha256()
    assert getpass.getuser() and lzma.compress(b"") and sqlite3.connect(":memory:")
    locale.setlocale(locale.LC_ALL, "en_US.UTF-8")
    assert f"{1000:n}" == "1,000"
    with multiprocessing.Pool(2) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]
    with tempfile.TemporaryFile("w+") as file:
        file.write("scratch")
        file.seek(0)
        when = datetime.datetime.fromtimestamp(0, zoneinfo.ZoneInfo("Asia/Kolkata"))
        print(f"{when:%H:%M} {decimal.Decimal(2).sqrt():.3f} {file.read()}")


if __name__ == "__main__":
    match sys.argv[1]:
        case "echo":
            for line in sys.stdin:
                print(label(line.rstrip("\n")))
        case "devices":
            print(open("/dev/stdin").read(), end="", file=open("/dev/stdout", "w"), flush=True)
        case "args":
            print(*sys.argv[2:], sep="\n")
        case "exit":
            print("0123456789\n" * 20000, end="")
            sys.exit(3)
        case "raise":
            print("before")
            raise ValueError("boom")
        case "hang":
            print("before")
            time.sleep(60)
        case "hog":
            kept = [b"x" * (8 << 20) for _ in range(1000)]
        case "deep":
            sys.setrecursionlimit(10**6)
            print(depth(int(sys.argv[2])))
        case "usual":
            usual()
