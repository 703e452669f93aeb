-- Gives the oldest entries, each as a record, its brief result and its request. A withdrawn job's
-- record has no fields. After them come the jobs of which only the callback has changed. Gives nil
-- during another writer's turn.

local TURN_MS = 3000
local MAX_BYTES = 8 * MIB

local writer, limit = text_arg(), number_arg()
if (call('GET', 'cee:outbox:writer') or writer) ~= writer then
	return nil
end
call('DEL', 'cee:wake:outbox')
local entries, bytes = {}, 0
for _, id in ipairs(call('ZRANGE', 'cee:outbox', 0, limit - 1)) do
	local saved = call('HEXISTS', 'cee:job:' .. id, 'saved') == 1
	local request = not saved and call('GET', 'cee:request:' .. id) or ''
	local result = read_result(id) or ''
	entries[#entries + 1] = { record_reply(id, result), call('GET', 'cee:brief:' .. id), request }
	bytes = bytes + #request + #result
	if bytes >= MAX_BYTES then
		break
	end
end
for _, id in ipairs(call('ZRANGE', 'cee:outbox:callbacks', 0, limit - 1)) do
	local version, callback = unpack(cjson.decode(call('HGET', 'cee:outbox:progress', id)))
	local fields = { 'callback_only', 1, 'version', version, 'callback', callback }
	entries[#entries + 1] = { { id, fields, '' }, '', '' }
end
if #entries > 0 then
	call('SET', 'cee:outbox:writer', writer, 'PX', TURN_MS)
end
return entries
