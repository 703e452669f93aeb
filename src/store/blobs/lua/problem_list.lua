-- Gives the name, version, time and size of each of a tenant's problems.

local tenant, found = text_arg(), {}
for name, version in pairs(read_hash('cee:problems:' .. tenant) or {}) do
	found[#found + 1] = { name, version,
		unpack(call('HMGET', problem_key(tenant, name, version), 'updated', 'size')) }
end
return found
