-- Gives a tenant's limits, its numbers of queued and running jobs, its bytes in Redis and in blobs,
-- and for each day of use, oldest first, the day's number since 1970 and its counts.

local tenant, day_count = text_arg(), number_arg()
local days = {}
for day = today - day_count + 1, today do
	local counts = call('HGETALL', usage_key(day, tenant))
	if #counts > 0 then
		days[#days + 1] = { day, counts }
	end
end
local blob_bytes = 0
for _, store in ipairs(call('ZRANGE', 'cee:blob_stores', 0, -1)) do
	blob_bytes = blob_bytes + number_at(store_key(store, 'holders'), tenant)
end
return {
	'limits', call('HGETALL', 'cee:tenant:' .. tenant), 'days', days,
	'queued', number_at('cee:queued', tenant), 'running', number_at('cee:running', tenant),
	'stored', held_bytes(tenant), 'blob_bytes', blob_bytes,
}
