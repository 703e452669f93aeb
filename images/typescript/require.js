// Much TypeScript is written for Node, and calls require(). Node's modules load only if it does.
let load;
globalThis.require = (name) => {
  load ??= process.getBuiltinModule("node:module").createRequire(Deno.mainModule);
  return load(name);
};
