-- A Redis script is some files of a lua/lib folder followed by its own, so the top-level locals
-- of those files are in scope for the others.
std = "lua51"
max_line_length = 100
read_globals = { "redis", "cjson", "ARGV" }

local shared = {}
for line in io.popen("cat src/store/*/lua/lib/*.lua"):lines() do
	local names = line:match("^local function ([%w_]+)") or line:match("^local ([%w_, ]+) =")
	for name in (names or ""):gmatch("[%w_]+") do
		shared[#shared + 1] = name
	end
end

local unused = {}
for i, name in ipairs(shared) do
	unused[i] = "2[134]1/" .. name
end
files["src/store"] = { read_globals = shared }
files["src/store/*/lua/lib"] = { ignore = unused }
