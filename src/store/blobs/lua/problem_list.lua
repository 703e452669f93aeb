-- Gives the name, version, time and size of each of a tenant's problems, and then its figures.

local tenant, fields = text_arg(), { 'updated', 'size', 'blob_bytes', 'tests' }
for _, verdict in ipairs(other_args()) do
	fields[#fields + 1] = 'verdict:' .. verdict
end
local found = {}
for name, version in pairs(read_hash('cee:problems:' .. tenant) or {}) do
	found[#found + 1] = { name, version,
		unpack(call('HMGET', problem_key(tenant, name, version), unpack(fields))) }
end
return found
