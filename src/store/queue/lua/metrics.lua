-- Gives the counters, the gauges, the histograms' bounds, four figures for each tenant, how many
-- workers have withdrawn each language, and the blobs' bytes by store and by tenant.

local function age_of_first(key)
	local time = call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
	return time and math.max(now - time, 0) or 0
end

local function names_and_values(figures)
	local flat = {}
	for name, figure in pairs(figures) do
		flat[#flat + 1] = name
		flat[#flat + 1] = figure
	end
	return flat
end

local workers, ready, slots, busy, waiting_for_memory = live_workers(), 0, 0, 0, 0
local spare_busy, withdrawals, without_blob_store = 0, {}, 0
for _, worker in ipairs(workers) do
	local description = cjson.decode(worker[1])
	ready = ready + (description.ready and 1 or 0)
	slots, busy = slots + description.slots, busy + worker[2]
	spare_busy = spare_busy + worker[3]
	waiting_for_memory = waiting_for_memory + (description.waiting_for_memory or 0)
	-- A worker of the first release has no features, and no store to lose.
	if description.features and not table.concat(description.features, ','):find('blobs=') then
		without_blob_store = without_blob_store + 1
	end
	for language in pairs(description.withdrawn_languages or {}) do
		withdrawals[language] = (withdrawals[language] or 0) + 1
	end
end

local blob_count, bytes_by_store, bytes_by_tenant = 0, {}, {}
for _, store in ipairs(call('ZRANGE', 'cee:blob_stores', 0, -1)) do
	blob_count = blob_count + number_at(store_key(store, 'totals'), 'count')
	bytes_by_store[store] = number_at(store_key(store, 'totals'), 'bytes')
	for tenant, bytes in pairs(read_hash(store_key(store, 'holders')) or {}) do
		bytes_by_tenant[tenant] = (bytes_by_tenant[tenant] or 0) + bytes
	end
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
		'interactive', sum_of_values('cee:running:interactive'),
		'dead_letters_listed', call('ZCARD', 'cee:index:dead'),
		'outbox', call('ZCARD', 'cee:outbox'), 'outbox_age', age_of_first('cee:outbox'),
		'stored', stored_bytes(), 'max_stored', settings.max_stored,
		'disk_short', disk_room(1) < 0 and 1 or 0,
		'callbacks', call('ZCARD', 'cee:callbacks'), 'callback_age', age_of_first('cee:callbacks'),
		'callback_lag', age_of_first('cee:callbacks:tenants'),
		'blobs', blob_count, 'without_blob_store', without_blob_store,
	},
	bounds, call('HGETALL', 'cee:queued'), call('HGETALL', 'cee:running'),
	call('ZRANGE', 'cee:holders', 0, -1, 'WITHSCORES'), call('HGETALL', 'cee:excess'),
	names_and_values(withdrawals), names_and_values(bytes_by_store),
	names_and_values(bytes_by_tenant),
}
