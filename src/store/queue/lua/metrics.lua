-- Gives the counters, the gauges, the histograms' bounds, four figures for each tenant, and how
-- many workers have withdrawn each language.

local function age_of_first(key)
	local time = call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
	return time and math.max(now - time, 0) or 0
end

local workers, ready, slots, busy, waiting_for_memory = live_workers(), 0, 0, 0, 0
local spare_busy, withdrawals = 0, {}
for _, worker in ipairs(workers) do
	local description = cjson.decode(worker[1])
	ready = ready + (description.ready and 1 or 0)
	slots, busy = slots + description.slots, busy + worker[2]
	spare_busy = spare_busy + worker[3]
	waiting_for_memory = waiting_for_memory + (description.waiting_for_memory or 0)
	for language in pairs(description.withdrawn_languages or {}) do
		withdrawals[language] = (withdrawals[language] or 0) + 1
	end
end

local withdrawn = {}
for language, times in pairs(withdrawals) do
	withdrawn[#withdrawn + 1] = language
	withdrawn[#withdrawn + 1] = times
end

local bounds = {}
for name, seconds in pairs(HISTOGRAMS) do
	bounds[#bounds + 1] = name
	bounds[#bounds + 1] = table.concat(seconds, ' ') .. ' +Inf'
end

return {
	call('HGETALL', 'cee:metrics'),
	{
		'queue_depth', call('LLEN', 'cee:job_queue'),
		'queue_age', age_of_first('cee:index:status:queued'),
		'running', call('ZCARD', 'cee:leases'),
		'workers', #workers, 'workers_ready', ready, 'slots', slots, 'slots_busy', busy,
		'spare_slots_busy', spare_busy, 'waiting_for_memory', waiting_for_memory,
		'dead_letters_listed', call('ZCARD', 'cee:index:dead'),
		'outbox', call('ZCARD', 'cee:outbox'), 'outbox_age', age_of_first('cee:outbox'),
		'stored', stored_bytes(), 'max_stored', settings.max_stored,
		'disk_short', disk_room(1) < 0 and 1 or 0,
	},
	bounds, call('HGETALL', 'cee:queued'), call('HGETALL', 'cee:running'),
	call('ZRANGE', 'cee:holders', 0, -1, 'WITHSCORES'), call('HGETALL', 'cee:excess'),
	withdrawn,
}
