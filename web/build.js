// Bundles both pages into dist/, or with --tests the unit tests into .test/.
import fs from "node:fs";
import path from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";

const PAGES = { playground: "Playground", dashboard: "Dashboard" };
const here = path.dirname(fileURLToPath(import.meta.url));
process.chdir(here);

/** The program in each images/ID/starter/, by language id. */
function starters() {
  const found = {};
  for (const id of fs.readdirSync("../images").sort()) {
    const folder = `../images/${id}/starter`;
    if (fs.existsSync(folder)) {
      const bytes = fs.readFileSync(`${folder}/${fs.readdirSync(folder)[0]}`);
      found[id] = bytes.includes(0) ? { base64: bytes.toString("base64") } : bytes.toString();
    }
  }
  return found;
}

/** The licences of the bundled libraries, which must travel with their code. */
function licences(metafile) {
  const folders = Object.keys(metafile.inputs).flatMap(
    (input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? [],
  );
  return [...new Set(folders)].sort().map((folder) => {
    const file = fs.readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    const text = fs.readFileSync(`${folder}/${file}`, "utf8");
    return `== ${folder.split("node_modules/").pop()}\n\n${text}`;
  }).join("\n");
}

function writePage(page, metafile) {
  const built = (entry) =>
    Object.entries(metafile.outputs).find(([, output]) => output.entryPoint === entry);
  const url = (file) => `../assets/${path.basename(file)}`;
  const [script, { cssBundle }] = built(`src/${page}/main.ts`);
  const fields = {
    title: PAGES[page],
    script: url(script),
    style: url(cssBundle),
    icon: url(built("src/icon.svg")[0]),
  };
  const template = fs.readFileSync("src/page.html", "utf8");
  fs.mkdirSync(`dist/${page}`);
  fs.writeFileSync(`dist/${page}/index.html`, template.replace(/{{(\w+)}}/g, (_, k) => fields[k]));
}

async function buildPages() {
  fs.rmSync("dist", { recursive: true, force: true });
  const pages = Object.keys(PAGES);
  const { metafile } = await esbuild.build({
    absWorkingDir: here,
    entryPoints: [...pages.map((out) => ({ in: `src/${out}/main.ts`, out })), "src/icon.svg"],
    loader: { ".svg": "copy" },
    define: { STARTERS: JSON.stringify(starters()) },
    outdir: "dist/assets",
    entryNames: "[name]-[hash]",
    chunkNames: "chunk-[hash]",
    format: "esm",
    target: "es2022",
    bundle: true,
    splitting: true,
    minify: true,
    metafile: true,
  });
  for (const page of pages) writePage(page, metafile);
  fs.writeFileSync("dist/assets/licenses.txt", licences(metafile));
}

async function buildTests() {
  fs.rmSync(".test", { recursive: true, force: true });
  await esbuild.build({
    absWorkingDir: here,
    entryPoints: ["test/*.test.ts"],
    outdir: ".test",
    platform: "node",
    format: "esm",
    bundle: true,
  });
}

await (process.argv.includes("--tests") ? buildTests() : buildPages());
