-- Gives 0 if there is no such problem.

local tenant, name = text_arg(), text_arg()
local version = call('HGET', 'cee:problems:' .. tenant, name)
if not version then
	return 0
end
call('HDEL', 'cee:problems:' .. tenant, name)
-- See problem_put.lua.
if tonumber(version) > number_at('cee:deleted_versions', tenant) then
	call('HSET', 'cee:deleted_versions', tenant, version)
end
retire_version(tenant, problem_key(tenant, name, version))
return 1
