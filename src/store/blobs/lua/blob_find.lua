-- Gives for each digest its size, its object and whether it is damaged, or nothing if there is no
-- such blob. This counts as a use.

local store, tenant, digests = text_arg(), text_arg(), text_arg()
local found = {}
for digest in each_digest(digests) do
	local name = blob_name(tenant, digest)
	local size, object, damaged, pins = unpack(call('HMGET', blob_key(store, name), 'size',
		'object', 'damaged', 'pins'))
	if object and (tonumber(pins) or 0) == 0 then
		note_use(store, name)
	end
	found[#found + 1] = object and { size, object, damaged and 1 or 0 } or {}
end
return found
