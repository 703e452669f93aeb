-- Runs before every program.

-- Modules are also found beside a main file that is in a subfolder.
local folder = (os.getenv("CEE_ENTRY") or ""):match("(.*)/")
if folder then
  package.path = ("%s;%s/?.lua;%s/?/init.lua"):format(package.path, folder, folder)
end

-- Lua prints through C's stdout, so what keeps a C program's output keeps Lua's.
assert(package.loadlib("/usr/local/lib/stdout-buffering.so", "*"))
