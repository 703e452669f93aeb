-- Gives a problem's name, version, time, size, format and document. Nil if there is none.

local tenant, name = text_arg(), text_arg()
local version = call('HGET', 'cee:problems:' .. tenant, name)
return version and { name, version, unpack(call('HMGET', problem_key(tenant, name, version),
	'updated', 'size', 'format', 'document')) }
