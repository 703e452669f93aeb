-- Takes a stopping worker off the list, and wakes its idle slots so that they stop too.

local instance = text_arg()
allow_when_full()
local key = 'cee:worker:' .. instance
wake_worker(instance, number_at(key, 'slots') + number_at(key, 'spare_slots'))
call('DEL', key)
return call('ZREM', 'cee:workers', instance)
