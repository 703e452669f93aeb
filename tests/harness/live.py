"""Talking with a job that takes live input."""

import contextlib
import os
import pty
import select
import subprocess
import termios
import time
from typing import Any, Iterator

import requests

from harness.client import Client
from harness.engine import CEE, environment

# Each wants 42, and ends by saying how many guesses that took.
GUESSING_GAMES = {
    "python": ("game.py", """
tries = 1
while (guess := int(input("Guess? "))) != 42:
    print("Higher" if guess < 42 else "Lower")
    tries += 1
print("Right in", tries)
"""),
    "c": ("game.c", r"""#include <stdio.h>
int main(void) {
  int guess, tries = 1;
  while (printf("Guess? "), scanf("%d", &guess) == 1 && guess != 42)
    tries++, puts(guess < 42 ? "Higher" : "Lower");
  printf("Right in %d\n", tries);
}
"""),
    "java": ("Game.java", """public class Game {
  public static void main(String[] args) {
    var in = new java.util.Scanner(System.in);
    for (int tries = 1; ; tries++) {
      System.out.print("Guess? ");
      int guess = in.nextInt();
      System.out.println(guess < 42 ? "Higher" : guess > 42 ? "Lower" : "Right in " + tries);
      if (guess == 42) return;
    }
  }
}
"""),
    "bash": ("game.sh", """tries=1
while read -rp "Guess? " guess && ((guess != 42)); do
  ((tries++, guess < 42)) && echo Higher || echo Lower
done
echo "Right in $tries"
"""),
}
MOVES = [("10", "Higher"), ("90", "Lower"), ("42", "Right in 3")]


class Session:
    """A job and its stream. `text` is all that it has printed."""

    def __init__(self, client: Client, **request: Any) -> None:
        self.client = client
        self.id = client.submit(**({"language": "python"} | request))
        self.events = client.events(self.id)
        self.text, self.seen, self.status = "", 0, ""
        self.result: dict[str, Any] = {}

    def post(self, data: str | bytes = b"", **query: Any) -> requests.Response:
        body = data.encode() if isinstance(data, str) else data
        return self.client.post(f"/jobs/{self.id}/stdin", data=body, params=query)

    def send(self, data: str | bytes = b"", **query: Any) -> None:
        answer = self.post(data, **query)
        assert answer.status_code == 204, answer.text

    def read(self) -> None:
        assert not self.result, f"it has ended: {self.result}"
        event = next(self.events)
        if event.name == "status":
            self.status = event.data["status"]
        elif event.name:
            self.text += event.data["text"]
        elif "verdict" in event.data:
            self.result = event.data

    def expect(self, text: str) -> None:
        while text not in self.text[self.seen:]:
            self.read()
        self.seen = self.text.index(text, self.seen) + len(text)

    def expect_status(self, status: str) -> None:
        while self.status != status:
            self.read()

    def end(self) -> dict[str, Any]:
        while not self.result:
            self.read()
        return self.result


class UserTerminal:
    """A terminal with a command of cee's in it."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        self.fd, self.inner = pty.openpty()
        termios.tcsetwinsize(self.inner, (30, 100))
        self.first_modes = self.modes()
        self.text, self.seen = "", 0
        self.process = subprocess.Popen(
            ["setsid", "--ctty", CEE, *map(str, args)], env=environment(**settings),
            stdin=self.inner, stdout=self.inner, stderr=self.inner)

    def modes(self) -> list[Any]:
        return termios.tcgetattr(self.inner)

    def type(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def read(self, seconds: float) -> bool:
        ready = bool(select.select([self.fd], [], [], seconds)[0])
        self.text += os.read(self.fd, 1 << 16).decode() if ready else ""
        return ready

    def expect(self, text: str) -> None:
        deadline = time.monotonic() + 120
        while text not in self.text[self.seen:]:
            may_come = self.process.poll() is None and time.monotonic() < deadline
            assert self.read(0.2) or may_come, f"no {text!r} in {self.text!r}"
        self.seen = self.text.index(text, self.seen) + len(text)

    def end(self) -> int:
        code = self.process.wait(120)
        while self.read(0):
            pass
        return code


@contextlib.contextmanager
def user_terminal(*args: Any, **settings: Any) -> Iterator[UserTerminal]:
    terminal = UserTerminal(*args, **settings)
    try:
        yield terminal
    finally:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.fd)
        os.close(terminal.inner)
