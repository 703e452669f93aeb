// Much TypeScript is written for Node, and calls require(). Node's modules load only if it does.
let load;
globalThis.require = (name) => {
  load ??= process.getBuiltinModule("node:module").createRequire(Deno.mainModule);
  return load(name);
};

const mainFile = () => decodeURIComponent(new URL(Deno.mainModule).pathname);
const modules = new Map();
function moduleAt(filename) {
  if (!modules.has(filename)) {
    const path = filename.slice(0, filename.lastIndexOf("/"));
    const parent = filename === mainFile() ? null : require.main;
    modules.set(filename, { filename, path, parent, exports: {} });
  }
  return modules.get(filename);
}
Object.defineProperty(require, "main", { get: () => moduleAt(mainFile()) });

function fileThatCalled(callee) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 1 });
  const trace = {};
  Error.captureStackTrace(trace, callee);
  const name = trace.stack[0]?.getFileName();
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return name?.startsWith("/") ? name : undefined;
}

// Each file sees its own values of these, so `require.main === module` holds only in the entry.
// A file that asks `typeof module` is ready for a runtime without it, and finds none.
const values = {
  module: moduleAt,
  __filename: (file) => file,
  __dirname: (file) => moduleAt(file).path,
};
for (const [name, valueIn] of Object.entries(values)) {
  const isWanted = new Map();
  Object.defineProperty(globalThis, name, {
    configurable: true,
    get: function get() {
      const file = fileThatCalled(get);
      if (file && !isWanted.has(file)) {
        const source = Deno.readTextFileSync(file);
        const asks = new RegExp(`typeof\\W+${name}\\b`).test(source);
        isWanted.set(file, !asks || source.includes("require.main"));
      }
      return isWanted.get(file) ? valueIn(file) : undefined;
    },
    set(value) {
      Object.defineProperty(globalThis, name, { value, writable: true, enumerable: true });
    },
  });
}
