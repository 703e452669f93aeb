-- Gives a problem's name, version, time, size, format and document. Nil if there is none. The
-- document is left out if it has the last argument's bytes or more, unless that is 0.

local tenant, name, too_many_bytes = text_arg(), text_arg(), number_arg()
local version = call('HGET', 'cee:problems:' .. tenant, name)
if not version then
	return nil
end
local key = problem_key(tenant, name, version)
local reply = { name, version, unpack(call('HMGET', key, 'updated', 'size', 'format')) }
if too_many_bytes == 0 or number_at(key, 'size') < too_many_bytes then
	reply[6] = call('HGET', key, 'document')
end
return reply
