"""Called as: check.py INPUT ANSWER FEEDBACK_FOLDER < OUTPUT. Exits with 42 or 43."""

import re
import sys
from pathlib import Path


def reject(message):
    Path(sys.argv[3], "judgemessage.txt").write_text(message + "\n")
    sys.exit(43)


n = int(Path(sys.argv[1]).read_text())
# The output may be any bytes. A crash here would be a checker_error, not a wrong answer.
pair = re.fullmatch(rb"\s*(\d{1,10})\s+(\d{1,10})\s*", sys.stdin.buffer.read())
if not pair:
    reject("expected two whole numbers")
a, b = map(int, pair.groups())
if min(a, b) < 2:
    reject("both factors must be above 1")
if a * b != n:
    reject(f"the product is {a * b}")
sys.exit(42)
