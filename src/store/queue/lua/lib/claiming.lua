-- Giving a slot its next job. The cost depends on the tenants passed over, not on their jobs.

local TURNS_AT_ONCE = 16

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

local function at_running_quota(tenant)
	local limit = number_at('cee:tenant:' .. tenant, 'max_running')
	return limit > 0 and number_at('cee:running', tenant) >= limit
end

-- Nil while the worker takes no jobs.
local function read_worker(instance)
	local id, languages, features, memory_mb = unpack(call('HMGET', 'cee:worker:' .. instance,
		'id', 'takes', 'features', 'memory_mb'))
	if languages and languages ~= '' then
		return { id = id, languages = languages, features = features or '',
			memory_mb = tonumber(memory_mb) or math.huge }
	end
end

local function can_serve(worker, lane)
	local language, features, memory_mb = lane_needs(lane)
	if not (' ' .. worker.languages .. ' '):find(' ' .. language .. ' ', 1, true) then
		return false
	end
	for feature in features:gmatch('[^,]+') do
		if not (',' .. worker.features .. ','):find(',' .. feature .. ',', 1, true) then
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
	for _, instance in ipairs(call('ZRANGEBYSCORE', 'cee:workers', digits(now), '+inf')) do
		local worker, key = read_worker(instance), 'cee:wake:worker:' .. instance
		if worker and can_serve(worker, job.lane) and needed_memory_mb(job) <= worker.memory_mb
			and call('LLEN', key) < MAX_WAKE_UPS then
			call('RPUSH', key, 1)
			call('PEXPIRE', key, digits(settings.lease / MS))
		end
	end
end

-- So there are only as many lanes as sizes of worker, however many sizes of job there are.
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

local function next_in_turn(worker)
	for first = 0, math.huge, TURNS_AT_ONCE do
		local tenants = call('ZRANGE', 'cee:turns', first, first + TURNS_AT_ONCE - 1)
		for _, tenant in ipairs(tenants) do
			local job = not at_running_quota(tenant) and oldest_job_of(tenant, worker)
			if job then
				return job
			end
		end
		if #tenants < TURNS_AT_ONCE then
			return nil
		end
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
	note_change(job)
end

-- Gives the languages to wait for and then, if there is a job, its id, lease, run and spec. For a
-- job without a spec, '' is followed by its request and the limits that it was accepted with.
local function claim(slot)
	take_back_orphan(slot)
	local worker = read_worker(slot.instance)
	if not worker then
		return { '' }
	end
	local languages = worker.languages
	local job = next_in_turn(worker)
	if job then
		start_job(job, slot, worker)
		local spec = call('GET', 'cee:spec:' .. job.id)
		if spec then
			return { languages, job.id, job.lease, job.runs, spec }
		end
		local _, features = lane_needs(lane_of(job))
		local request = features == '' and call('GET', 'cee:request:' .. job.id) or ''
		return {
			languages, job.id, job.lease, job.runs, '', request, job.timeout_ms, job.memory_mb,
		}
	end
	-- Wake-ups that no slot was idle for are of no use now.
	local stale = {}
	for language in languages:gmatch('%S+') do
		stale[#stale + 1] = 'cee:wake:language:' .. language
	end
	call('DEL', unpack(stale))
	return { languages }
end
