-- Gives a tenant's limits, its numbers of queued and running jobs, its stored bytes, and for each
-- day of use, oldest first, the day's number since 1970 and its counts.

local tenant, day_count = text_arg(), number_arg()
local days = {}
for day = today - day_count + 1, today do
	local counts = call('HGETALL', usage_key(day, tenant))
	if #counts > 0 then
		days[#days + 1] = { day, counts }
	end
end
return {
	'limits', call('HGETALL', 'cee:tenant:' .. tenant), 'days', days,
	'queued', number_at('cee:queued', tenant), 'running', number_at('cee:running', tenant),
	'stored', held_bytes(tenant),
}
