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

-- Why a waiting job must end now, or nil.
local function cause_to_end(job, waits_for_room)
	if not waits_for_room and waited(job) >= settings.max_wait then
		return overdue_cause(job)
	end
	local _, features = lane_needs(lane_of(job))
	local language = not announced(job.language) and job.language or unannounced_language(features)
	if language and now - job.created >= UNANNOUNCED_GRACE then
		return 'no worker has the image for ' .. language
			.. '; build it with `cee images build ' .. language .. '`'
	end
end

local ended = 0

local function end_overdue_jobs(tenant, waits_for_room)
	local before = now - math.min(UNANNOUNCED_GRACE, settings.max_wait)
	for _, lane in ipairs(due_members('cee:heads:' .. tenant, before, -1)) do
		while ended < BATCH do
			local job = first_in_lane(lane, tenant)
			local cause = job and cause_to_end(job, waits_for_room)
			if not cause then
				break
			end
			dequeue(job)
			end_without_run(job, 'internal_error', cause)
			ended = ended + 1
		end
	end
	more = more or ended == BATCH
end

-- The tenants whose jobs may not start for want of room, as keys.
local function waiting_for_room()
	local all, waiting = disk_stops_jobs(), {}
	for _, tenant in ipairs(call('HKEYS', all and 'cee:queued' or 'cee:excess')) do
		waiting[tenant] = all or excess_stops_jobs(tenant) or nil
	end
	return waiting
end

local function run_room_clocks(waiting, elapsed)
	for tenant in pairs(waiting) do
		call('HINCRBY', 'cee:room_wait', tenant, digits(elapsed))
		-- The first release's sweep would take this wait for one that no worker answered.
		stop_first_release_sweeps()
	end
	for _, tenant in ipairs(call('HKEYS', 'cee:room_wait')) do
		if number_at('cee:queued', tenant) + number_at('cee:running', tenant) == 0 then
			call('HDEL', 'cee:room_wait', tenant)
		end
	end
end

-- Takes out of the margin what now fits, and wakes slots for the tenants who may start jobs again.
local function clear_excess(waiting)
	for _, tenant in ipairs(call('HKEYS', 'cee:excess')) do
		if not make_room(tenant, 0) then
			call('HDEL', 'cee:excess', tenant)
		end
	end
	for tenant in pairs(waiting) do
		if not excess_stops_jobs(tenant) and not disk_stops_jobs() then
			wake_for_tenant(tenant, wake_slot)
		end
	end
end

-- A host of the first release that lets a job go leaves it in its tenant's holdings. Each sweep
-- looks at one tenant's.
local function forget_stale_holdings()
	local turn = math.floor(now / SECOND) % math.max(call('ZCARD', 'cee:holders'), 1)
	local tenant = call('ZRANGE', 'cee:holders', turn, turn)[1]
	if not tenant then
		return
	end
	local holdings, index = 'cee:holdings:' .. tenant, 'cee:index:tenant:' .. tenant
	if call('HLEN', holdings) <= call('ZCARD', index) then
		return
	end
	local cursor, found = unpack(call('HSCAN', holdings,
		call('HGET', 'cee:sweep:state', 'cursor') or 0, 'COUNT', 10 * BATCH))
	call('HSET', 'cee:sweep:state', 'cursor', cursor)
	for i = 1, #found, 2 do
		if not call('ZSCORE', index, found[i]) then
			forget_holding(found[i], tenant)
		end
	end
end

-- After a gap in the sweeps, Redis itself may have been away, and then no slot could renew.
local function slots_could_renew(gap)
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
			unpin_job(id)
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

allow_when_full()
share_disk_space()
local last = number_at('cee:sweep:state', 'last')
local gap = math.abs(now - last)
if gap < interval / 2 and not continuing then
	return { 0, {} }
end
call('HSET', 'cee:sweep:state', 'last', digits(now))
local waiting = waiting_for_room()
run_room_clocks(waiting, last > 0 and gap or 0)
sample_depth('', call('LLEN', 'cee:job_queue'))
for tenant, depth in pairs(read_hash('cee:queued') or {}) do
	sample_depth(tenant, tonumber(depth))
	end_overdue_jobs(tenant, waiting[tenant])
end
local recovered = slots_could_renew(gap) and recover() or {}
more = abandon_old_callbacks(BATCH) or more
more = refund_expired(BATCH) or more
clear_excess(waiting)
forget_stale_holdings()
return { more and 1 or 0, recovered }
