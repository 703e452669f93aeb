-- Waiting jobs. cee:turns orders the tenants that have some, cee:heads:TENANT orders a tenant's
-- languages by their oldest job, and cee:queue:LANGUAGE:TENANT orders the jobs.

-- Idle slots take wake-ups at once, so a longer list only means that none is idle.
local MAX_WAKE_UPS = 256

local function queue_key(language, tenant)
	return 'cee:queue:' .. language .. ':' .. tenant
end

local function tally(key, tenant, change)
	if call('HINCRBY', key, tenant, change) <= 0 then
		call('HDEL', key, tenant)
	end
end

local function wake_slot(language)
	local key = 'cee:wake:language:' .. language
	if call('LLEN', key) < MAX_WAKE_UPS then
		call('RPUSH', key, 1)
	end
end

local function update_head(job)
	local heads = 'cee:heads:' .. job.tenant
	local oldest = call('ZRANGE', queue_key(job.language, job.tenant), 0, 0, 'WITHSCORES')[2]
	if oldest then
		call('ZADD', heads, oldest, job.language)
		return
	end
	call('ZREM', heads, job.language)
	if call('EXISTS', heads) == 0 then
		call('ZREM', 'cee:turns', job.tenant)
	end
end

-- A job that comes back keeps its place, which is its time of creation.
local function enqueue(job)
	call('ZADD', queue_key(job.language, job.tenant), job.created, job.id)
	call('ZADD', 'cee:index:status:queued', job.created, job.id)
	call('ZADD', 'cee:turns', 'NX', digits(now), job.tenant)
	call('RPUSH', 'cee:job_queue', 1)
	update_head(job)
	tally('cee:queued', job.tenant, 1)
	wake_slot(job.language)
end

local function dequeue(job)
	call('ZREM', queue_key(job.language, job.tenant), job.id)
	call('ZREM', 'cee:index:status:queued', job.id)
	call('LPOP', 'cee:job_queue')
	update_head(job)
	tally('cee:queued', job.tenant, -1)
end

local function announced(language)
	return call('SISMEMBER', 'cee:languages', language) == 1
		or call('EXISTS', 'cee:languages') == 0
end
