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

local function oldest_job_of(tenant, languages)
	for _, language in ipairs(call('ZRANGE', 'cee:heads:' .. tenant, 0, -1)) do
		if languages:find(' ' .. language .. ' ', 1, true) then
			local id = call('ZRANGE', queue_key(language, tenant), 0, 0)[1]
			local job = read_job(id)
			if job then
				return job
			end
			-- Someone deleted its record. That must not block the jobs behind it.
			dequeue({ id = id, tenant = tenant, language = language })
			return oldest_job_of(tenant, languages)
		end
	end
end

local function next_in_turn(languages)
	for first = 0, math.huge, TURNS_AT_ONCE do
		local tenants = call('ZRANGE', 'cee:turns', first, first + TURNS_AT_ONCE - 1)
		for _, tenant in ipairs(tenants) do
			local job = not at_running_quota(tenant) and oldest_job_of(tenant, languages)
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
		'runs', runs, 'lease', runs .. '-' .. digits(now), 'events_sent', 0, 'worker', worker,
		'instance', slot.instance, 'slot', slot.index, 'process', slot.process)
	call('ZADD', 'cee:leases', digits(now + settings.lease), job.id)
	call('ZADD', 'cee:index:status:running', job.created, job.id)
	call('HSET', 'cee:held:' .. slot.instance, slot.index, job.id)
	tally('cee:running', job.tenant, 1)
	note_change(job)
end

-- Gives the languages to wait for and then, if there is a job, its id, lease, run and request.
local function claim(slot)
	take_back_orphan(slot)
	local worker, languages = unpack(call('HMGET', 'cee:worker:' .. slot.instance, 'id', 'takes'))
	if not languages or languages == '' then
		return { '' }
	end
	local job = next_in_turn(' ' .. languages .. ' ')
	if job then
		start_job(job, slot, worker)
		return { languages, job.id, job.lease, job.runs, call('GET', 'cee:request:' .. job.id) }
	end
	-- Wake-ups that no slot was idle for are of no use now.
	local stale = {}
	for language in languages:gmatch('%S+') do
		stale[#stale + 1] = 'cee:wake:language:' .. language
	end
	call('DEL', unpack(stale))
	return { languages }
end
