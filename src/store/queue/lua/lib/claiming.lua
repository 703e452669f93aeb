-- Giving a slot its next job. The cost depends on the tenants passed over, not on their jobs.

local TURNS_AT_ONCE = 16
-- Among several tenants, one takes no more than this part of a worker's memory with a second job.
local MEMORY_SHARE = 0.75

local function slot_args()
	local slot = {}
	slot.instance = text_arg()
	slot.index = text_arg()
	slot.process = text_arg()
	return slot
end

-- A slot that asks for work has none. What it still holds was lost with its process, or in an
-- answer that never reached it.
local function take_back_orphan(slot)
	local id = call('HGET', 'cee:held:' .. slot.instance, slot.index)
	local job = id and read_job(id)
	if job then
		take_back(job, job.process ~= slot.process and 'its slot died' or nil)
	end
end

local function at_running_quota(tenant, running)
	local limit = running > 0 and number_at('cee:tenant:' .. tenant, 'max_running') or 0
	return limit > 0 and running >= limit
end

-- Nil while the worker takes no jobs.
local function read_worker(instance)
	local plain_instance, suffixes = instance:gsub(INTERACTIVE_SUFFIX .. '$', '')
	local id, languages, features, memory_mb, slots, spare_slots, interactive_slots = unpack(call(
		'HMGET', 'cee:worker:' .. plain_instance, 'id', 'takes', 'features', 'memory_mb', 'slots',
		'spare_slots', 'interactive_slots'))
	if languages and languages ~= '' then
		return { instance = instance, id = id, languages = languages, features = features or '',
			memory_mb = tonumber(memory_mb) or math.huge, slots = tonumber(slots),
			spare_slots = tonumber(spare_slots) or 0, interactive = suffixes > 0,
			interactive_slots = tonumber(interactive_slots) or 0 }
	end
end

-- The spare slots have the indexes after the ordinary ones.
local function is_spare(index, worker)
	return not worker.interactive and worker.spare_slots > 0 and tonumber(index) >= worker.slots
end

local function ordinary_slots_are_busy(worker)
	local busy = 0
	for _, index in ipairs(call('HKEYS', 'cee:held:' .. worker.instance)) do
		busy = busy + (is_spare(index, worker) and 0 or 1)
	end
	return busy >= worker.slots
end

local function takes_language(worker, language)
	return (' ' .. worker.languages .. ' '):find(' ' .. language .. ' ', 1, true)
end

local function has_feature(worker, feature)
	local language = feature_value(feature, 'language')
	if language then
		return takes_language(worker, language)
	end
	return lists_feature(worker.features, feature)
end

local function can_serve(worker, lane)
	local language, features, memory_mb = lane_needs(lane)
	if not takes_language(worker, language) or is_interactive(lane) ~= worker.interactive then
		return false
	end
	for feature in features:gmatch('[^,]+') do
		if not has_feature(worker, feature) then
			return false
		end
	end
	return memory_mb <= worker.memory_mb
end

-- A job that the first release accepted needs what its own limit says.
local function needed_memory_mb(job)
	return tonumber(job.needed_mb or job.memory_mb)
end

-- The job's own wake-up may have gone to a slot that is too small for it.
local function wake_larger_workers(job)
	for _, instance in ipairs(live_instances()) do
		local worker, key = read_worker(instance), worker_wake_key(instance)
		if worker and can_serve(worker, job.lane) and needed_memory_mb(job) <= worker.memory_mb
			and call('LLEN', key) < MAX_WAKE_UPS then
			-- Each spare slot may take one, and do nothing with it.
			for _ = 0, worker.spare_slots do
				call('RPUSH', key, 1)
			end
			call('PEXPIRE', key, digits(settings.lease / MS))
		end
	end
end

-- Moves a job that is too large for this worker to a lane for the workers larger than this one. So
-- there are only as many lanes as sizes of worker, however many sizes of job there are.
local function leave_for_larger_worker(job, worker)
	local lane = lane_of(job)
	local language, features = lane_needs(lane)
	update_job(job, 'lane', lane_name(language, features, digits(worker.memory_mb + 1)))
	join_lane(job)
	leave_lane(job.id, lane, job.tenant)
	wake_larger_workers(job)
end

local function oldest_job_of(tenant, worker)
	for _, lane in ipairs(call('ZRANGE', 'cee:heads:' .. tenant, 0, -1)) do
		if can_serve(worker, lane) then
			local head = call('ZRANGE', queue_key(lane, tenant), 0, 0)[1]
			local job = first_in_lane(lane, tenant)
			if job and needed_memory_mb(job) > worker.memory_mb then
				leave_for_larger_worker(job, worker)
			elseif job and job.id == head then
				return job
			end
			if not head then
				update_head(lane, tenant)
			end
			-- The lane's oldest job is another one now, so the lanes may be in another order.
			return oldest_job_of(tenant, worker)
		end
	end
end

local function taken_memory_mb(job)
	return tonumber(job.taken_mb or job.memory_mb)
end

-- Of the jobs that these slots hold: their memory and count, and those of one tenant's.
local function held_by(instance, tenant)
	local all, own = { mb = 0, count = 0 }, { mb = 0, count = 0 }
	for _, id in ipairs(call('HVALS', 'cee:held:' .. instance)) do
		local job = call('HMGET', 'cee:job:' .. id, 'tenant', 'taken_mb', 'memory_mb')
		for _, sum in ipairs({ all, job[1] == tenant and own or nil }) do
			sum.mb, sum.count = sum.mb + (job[2] or job[3] or 0), sum.count + 1
		end
	end
	return all, own
end

-- A job that waits for memory makes all that come after it wait too. So a tenant that already has
-- a job on this worker leaves the next in the queue, unless memory is then still left for others.
local function would_crowd_memory(job, worker)
	if is_only_tenant(job.tenant) then
		return false
	end
	local all, own = held_by(worker.instance, job.tenant)
	return own.count > 0 and all.mb + taken_memory_mb(job) > MEMORY_SHARE * worker.memory_mb
end

-- Whether the job could start only once an interactive job has ended. It would then wait in its
-- slot for minutes, and so would every job behind it.
local function needs_interactive_jobs_memory(job, worker)
	local held_mb = held_by(worker.instance .. INTERACTIVE_SUFFIX).mb
	return held_mb > 0 and held_mb + taken_memory_mb(job) > worker.memory_mb
end

-- Interactive jobs have half of the memory. One whose compiler needs more starts only by itself.
local function fits_among_interactive_jobs(job, worker)
	local all, own = held_by(worker.instance, job.tenant)
	local room_mb, taken_mb = worker.memory_mb / 2, taken_memory_mb(job)
	if all.count > 0 and all.mb + taken_mb > room_mb then
		return false
	end
	-- Each tenant leaves a third as much free as it holds, so there is always room for the next.
	return own.count == 0 or is_only_tenant(job.tenant)
		or (own.mb + taken_mb <= 3 * (room_mb - all.mb - taken_mb)
			and own.count + 1 <= 3 * (worker.interactive_slots - all.count - 1))
end

local function startable_job_of(tenant, running, worker)
	if at_running_quota(tenant, running) or excess_stops_jobs(tenant) then
		return nil
	end
	local job = oldest_job_of(tenant, worker)
	if not job or worker.interactive then
		return job and fits_among_interactive_jobs(job, worker) and job or nil
	end
	local held_back = (running > 0 and would_crowd_memory(job, worker))
		or needs_interactive_jobs_memory(job, worker)
	return not held_back and job or nil
end

-- Among the tenants with fewer than `fewest` jobs running, the one with the fewest goes first, and
-- then the one whose turn it is. By turns alone, long jobs would in time hold every slot.
local function next_job(worker, fewest)
	local best
	for first = 0, math.huge, TURNS_AT_ONCE do
		local tenants = call('ZRANGE', 'cee:turns', first, first + TURNS_AT_ONCE - 1)
		for _, tenant in ipairs(tenants) do
			local running = running_count(tenant, worker.interactive)
			local job = running < fewest and startable_job_of(tenant, running, worker)
			if job and running == 0 then
				return job
			elseif job then
				best, fewest = job, running
			end
		end
		if #tenants < TURNS_AT_ONCE then
			return best
		end
	end
end

-- A spare slot is for a tenant with nothing running, and only while no other slot is free.
local function next_job_for(slot, worker)
	if disk_stops_jobs() then
		return nil
	elseif not is_spare(slot.index, worker) then
		return next_job(worker, math.huge)
	end
	return ordinary_slots_are_busy(worker) and next_job(worker, 1) or nil
end

local function wake_slot_once(lane)
	if call('EXISTS', wake_key(lane)) == 0 then
		wake_slot(lane)
	end
end

-- Jobs that were held back have used up their wake-ups, so each that starts wakes a slot for the
-- next. A spare slot may have been woken while another was still free.
local function wake_for_the_rest(job)
	wake_for_tenant(job.tenant, wake_slot_once)
	local first = call('ZRANGE', 'cee:turns', 0, 0)[1]
	if first and running_count(first) == 0 then
		wake_for_tenant(first, wake_spare_slot)
	end
end

local function start_job(job, slot, worker)
	dequeue(job)
	call('ZADD', 'cee:turns', 'XX', digits(now), job.tenant)
	if not job.runs then
		observe('wait', now - job.created)
	end
	local runs = (job.runs or 0) + 1
	-- The time tells this lease from one that a lost primary gave out for the same run.
	update_job(job, 'status', 'running', 'started', digits(now), 'attempts', job.attempts + 1,
		'runs', runs, 'lease', runs .. '-' .. digits(now), 'events_sent', 0, 'worker', worker.id,
		'instance', slot.instance, 'slot', slot.index, 'process', slot.process)
	call('ZADD', 'cee:leases', digits(now + settings.lease), job.id)
	call('ZADD', 'cee:index:status:running', job.created, job.id)
	call('HSET', 'cee:held:' .. slot.instance, slot.index, job.id)
	tally('cee:running', job.tenant, 1)
	if worker.interactive then
		tally('cee:running:interactive', job.tenant, 1)
	end
	note_change(job)
end

-- Gives the lists on which a slot that found no job is to wait. The wake-ups that are still on its
-- languages' lists are for jobs that it cannot take, so they are dropped.
local function reset_wake_lists(slot, worker)
	local kind = is_spare(slot.index, worker) and 'spare'
		or worker.interactive and 'interactive' or 'language'
	local lists = {}
	for language in worker.languages:gmatch('%S+') do
		lists[#lists + 1] = language_wake_key(kind, language)
	end
	call('DEL', unpack(lists))
	return { worker_wake_key(slot.instance), unpack(lists) }
end

-- With no job for the slot, gives only the lists to wait on. Otherwise gives no lists, and then the
-- job's id, lease, run, tenant and spec. For a job without a spec, '' is followed by its request
-- and the limits that it was accepted with.
local function claim(slot)
	take_back_orphan(slot)
	local worker = read_worker(slot.instance)
	if not worker then
		return { { worker_wake_key(slot.instance) } }
	end
	local job = next_job_for(slot, worker)
	if not job then
		return { reset_wake_lists(slot, worker) }
	end
	start_job(job, slot, worker)
	wake_for_the_rest(job)
	local spec = call('GET', 'cee:spec:' .. job.id)
	if spec then
		return { {}, job.id, job.lease, job.runs, job.tenant, spec }
	end
	local _, features = lane_needs(lane_of(job))
	local request = features == '' and call('GET', 'cee:request:' .. job.id) or ''
	return {
		{}, job.id, job.lease, job.runs, job.tenant, '', request, job.timeout_ms, job.memory_mb,
	}
end
