local label = require("text.label")

local function depth(n)
  return n == 0 and 0 or 1 + depth(n - 1)
end

local modes = {
  echo = function() for line in io.lines() do print(label(line)) end end,
  devices = function() io.open("/dev/stdout", "w"):write(io.open("/dev/stdin"):read("a")):close() end,
  args = function() print(table.concat(arg, "\n", 2)) end,
  exit = function() io.write(("0123456789\n"):rep(20000)); os.exit(3) end,
  raise = function() io.write("before\n"); error("boom") end,
  hang = function() io.write("before\n"); while true do end end,
  hog = function() local kept = {}; for i = 1, 1000 do kept[i] = ("12345678"):rep(1 << 20) end end,
  deep = function() print(depth(tonumber(arg[2]))) end,
  usual = function()
    local file = io.tmpfile()
    file:write("scratch"):seek("set")
    local when = io.popen("TZ=Asia/Kolkata date -d @0 +%R"):read()
    print(("%s %.3f %s"):format(when, math.sqrt(2), file:read("a")))
  end,
}
modes[arg[1]]()
