-- Upkeep, in a bounded batch. Gives whether there is more to do, and the jobs that it took back.

local BATCH = 100
-- A worker that starts a moment after the others may yet announce the language.
local UNANNOUNCED_GRACE = 3 * settings.lease
-- Enough for a slot to connect again.
local RENEWAL_GRACE = 3 * SECOND
-- Sweeps that are always late must not put recovery off for ever.
local MAX_GAPS = 5

local interval, continuing = number_arg() * MS, number_arg() == 1
local more = false

local function batch_of(ids)
	more = more or #ids == BATCH
	return ids
end

local function end_waiting(job, cause)
	dequeue(job)
	end_without_run(job, 'internal_error', cause)
end

local function overdue_cause(job)
	local _, features, memory_mb = lane_needs(lane_of(job))
	local cause = 'no worker took the job within ' .. settings.max_wait / SECOND
		.. ' s (MAX_QUEUE_SECONDS)'
	if features ~= '' then
		cause = cause .. '; it needs one with the features ' .. features
	end
	if memory_mb > 0 then
		cause = cause .. '; it needs one with room for ' .. (job.needed_mb or job.memory_mb)
			.. ' MB'
	end
	return cause
end

local function end_overdue()
	local overdue = due_members('cee:index:status:queued', now - settings.max_wait, BATCH)
	for _, id in ipairs(batch_of(overdue)) do
		local job = read_job(id)
		if job then
			end_waiting(job, overdue_cause(job))
		else
			call('ZREM', 'cee:index:status:queued', id)
		end
	end
end

local function end_unannounced_lane(lane, tenant)
	local language = lane_needs(lane)
	for _ = 1, BATCH do
		local job = first_in_lane(lane, tenant)
		if not job or announced(language) or now - job.created < UNANNOUNCED_GRACE then
			return
		end
		end_waiting(job, 'no worker has the image for ' .. language
			.. '; build it with `cee images build ' .. language .. '`')
	end
	more = true
end

local function end_unannounced(tenant)
	for _, lane in ipairs(due_members('cee:heads:' .. tenant, now - UNANNOUNCED_GRACE, -1)) do
		if not more then
			end_unannounced_lane(lane, tenant)
		end
	end
end

-- After a gap in the sweeps, Redis itself may have been away, and then no slot could renew.
local function leases_are_fair(gap)
	local state = read_hash('cee:sweep:state')
	if gap > 2.5 * interval and call('HINCRBY', 'cee:sweep:state', 'gaps', 1) <= MAX_GAPS then
		call('HSET', 'cee:sweep:state', 'resume', digits(now + RENEWAL_GRACE))
		return false
	elseif state.resume and now < tonumber(state.resume) then
		return false
	end
	call('HDEL', 'cee:sweep:state', 'resume', 'gaps')
	return true
end

local function recover()
	local recovered = {}
	for _, id in ipairs(batch_of(due_members('cee:leases', now, BATCH))) do
		local job = read_job(id)
		if job then
			take_back(job, 'the worker ' .. job.worker .. ' stopped answering')
			recovered[#recovered + 1] = { id, job.worker, job.status }
		else
			call('ZREM', 'cee:leases', id)
		end
	end
	return recovered
end

local function sample_depth(scope, depth)
	for _, range in ipairs(RANGES) do
		local key = stats_key(range, current_step(range), scope)
		if depth > number_at(key, 'depth') then
			call('HSET', key, 'depth', depth)
			call('EXPIRE', key, range.span + range.step)
		end
	end
end

local gap = math.abs(now - number_at('cee:sweep:state', 'last'))
if gap < interval / 2 and not continuing then
	return { 0, {} }
end
allow_when_full()
call('HSET', 'cee:sweep:state', 'last', digits(now))
end_overdue()
sample_depth('', call('LLEN', 'cee:job_queue'))
for tenant, depth in pairs(read_hash('cee:queued') or {}) do
	sample_depth(tenant, tonumber(depth))
	end_unannounced(tenant)
end
local recovered = leases_are_fair(gap) and recover() or {}
more = reclaim(0, BATCH) or more
return { more and 1 or 0, recovered }
