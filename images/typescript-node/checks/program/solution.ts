import fs from "node:fs";
import * as readline from "readline";
import { label } from "./text/label";

const depth = (n: number): number => (n ? 1 + depth(n - 1) : 0);
const [mode, ...args] = process.argv.slice(2);

const modes: Record<string, () => void> = {
  echo: () =>
    readline
      .createInterface({ input: process.stdin })
      .on("line", (line: string) => console.log(label(line))),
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
    for (const kept: Uint8Array[] = []; ; ) kept.push(new Uint8Array(8 << 20).fill(1));
  },
  deep: () => console.log(depth(Number(args[0]))),
  usual() {
    const path = `${fs.mkdtempSync("/tmp/usual")}/word`;
    fs.writeFileSync(path, "scratch");
    const when = new Date(0).toLocaleTimeString("en-GB", { timeZone: "Asia/Kolkata" });
    console.log(when.slice(0, 5), Math.sqrt(2).toFixed(3), fs.readFileSync(path, "utf8"));
  },
};
modes[mode]();
