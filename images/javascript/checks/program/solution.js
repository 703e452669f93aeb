const fs = require("fs");
const { label } = require("./text/label");

const depth = (n) => (n ? 1 + depth(n - 1) : 0);
const [mode, ...args] = process.argv.slice(2);

const modes = {
  echo: () =>
    require("readline")
      .createInterface({ input: process.stdin })
      .on("line", (line) => console.log(label(line))),
  devices: () => fs.writeFileSync("/dev/stdout", fs.readFileSync("/dev/stdin")),
  args: () => console.log(args.join("\n")),
  exit() {
    process.stdout.write("0123456789\n".repeat(20000));
    process.exit(3);
  },
  raise() {
    console.log("before");
    throw new Error("boom");
  },
  hang() {
    console.log("before");
    setTimeout(() => {}, 60000);
  },
  hog() {
    for (const kept = []; ; ) kept.push(Buffer.alloc(8 << 20, 1));
  },
  deep: () => console.log(depth(Number(args[0]))),
  async usual() {
    const { root } = await import("./text/root.mjs");
    const { Worker } = require("worker_threads");
    await require("events").once(new Worker("", { eval: true }), "exit");
    const path = `${require("os").tmpdir()}/${require("crypto").randomUUID()}`;
    fs.writeFileSync(path, "scratch");
    const when = new Date(0).toLocaleTimeString("en-GB", { timeZone: "Asia/Kolkata" });
    console.log(when.slice(0, 5), root.toFixed(3), fs.readFileSync(path, "utf8"));
  },
};
modes[mode]();
