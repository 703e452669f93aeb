// Where a Node that was started before its job waits: see docs/sandbox.md. Node looks for the
// program only after this. The clocks that count from the start of the process leave the wait out.
const fs = require("fs");
const note = "/tmp/.cee-wait";

if (fs.existsSync(note)) {
  const clock = Object.getPrototypeOf(performance);
  const { now } = clock;
  const { uptime } = process;
  const { get: origin } = Object.getOwnPropertyDescriptor(clock, "timeOrigin");
  const stopped = performance.now();
  process.kill(process.pid, "SIGSTOP");
  const waited = performance.now() - stopped;
  process.argv.push(...fs.readFileSync(note, "utf8").split("\0").slice(0, -1));
  fs.unlinkSync(note);

  Object.assign(clock, { now() { return now.call(this) - waited; } });
  Object.assign(process, { uptime() { return uptime() - waited / 1000; } });
  Object.defineProperty(clock, "timeOrigin", { get() { return origin.call(this) + waited; } });
}
