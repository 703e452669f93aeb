-- Waiting jobs. A lane holds a tenant's jobs that need the same of a worker. cee:turns orders the
-- tenants that have jobs waiting, cee:heads:TENANT orders a tenant's lanes by their oldest job, and
-- cee:queue:LANE:TENANT orders the jobs.

-- Idle slots take wake-ups at once, so a longer list only means that none is idle.
local MAX_WAKE_UPS = 256

-- A job that any worker of its language can run has the language's id as its lane. The first
-- release's workers know only such lanes, and so never claim from another.
local function lane_name(language, features, memory_mb)
	return language .. '|' .. features .. '|' .. memory_mb
end

-- Gives the language, the features with commas between, and the least memory of a worker in MB.
local function lane_needs(lane)
	local language, features, memory_mb = lane:match('^(.*)|(.*)|(%d+)$')
	return language or lane, features or '', tonumber(memory_mb) or 0
end

-- Two kinds of feature have a value: language=ID for a second language, and blobs=ID for a blob
-- store.
local function feature_value(feature, kind)
	return feature:match('^' .. kind .. '=(.*)')
end

local function lane_of(job)
	return job.lane or job.language
end

local function queue_key(lane, tenant)
	return 'cee:queue:' .. lane .. ':' .. tenant
end

-- Jobs that take live input have slots of their own, and are counted apart from the others.
local function running_count(tenant, interactive)
	local count = number_at('cee:running:interactive', tenant)
	return interactive and count or number_at('cee:running', tenant) - count
end

-- An idle slot blocks on one list for each language that it runs. `kind` is 'language' for an
-- ordinary slot, 'spare' or 'interactive'.
local function language_wake_key(kind, language)
	return 'cee:wake:' .. kind .. ':' .. language
end

local function wake_key(lane)
	return language_wake_key(is_interactive(lane) and 'interactive' or 'language', lane_needs(lane))
end

local function wake_slot(lane)
	local key = wake_key(lane)
	if call('LLEN', key) < MAX_WAKE_UPS then
		call('RPUSH', key, 1)
	end
end

-- Spare slots wait on lists of their own, so that they take no wake-up meant for another slot.
local function wake_spare_slot(lane)
	local key = language_wake_key('spare', lane_needs(lane))
	if call('EXISTS', key) == 0 then
		call('RPUSH', key, 1)
	end
end

local function wake_for_tenant(tenant, wake)
	for _, lane in ipairs(call('ZRANGE', 'cee:heads:' .. tenant, 0, -1)) do
		wake(lane)
	end
end

local function update_head(lane, tenant)
	local heads = 'cee:heads:' .. tenant
	local oldest = call('ZRANGE', queue_key(lane, tenant), 0, 0, 'WITHSCORES')[2]
	if oldest then
		call('ZADD', heads, oldest, lane)
		return
	end
	call('ZREM', heads, lane)
	if call('EXISTS', heads) == 0 then
		call('ZREM', 'cee:turns', tenant)
	end
end

-- The first release's sweep would put a recovered job in its language's own lane, where a worker
-- that lacks its features could claim it. That sweep begins by reading cee:sweep as a hash, so a
-- string there stops it before it changes anything.
local function stop_first_release_sweeps()
	call('SET', 'cee:sweep', 'only hosts newer than the first release may sweep')
end

local function join_lane(job)
	if job.lane then
		stop_first_release_sweeps()
	end
	call('ZADD', queue_key(lane_of(job), job.tenant), job.created, job.id)
	update_head(lane_of(job), job.tenant)
	wake_slot(lane_of(job))
end

local function leave_lane(id, lane, tenant)
	call('ZREM', queue_key(lane, tenant), id)
	update_head(lane, tenant)
end

-- A job that comes back keeps its place, which is its time of creation.
local function enqueue(job)
	call('ZADD', 'cee:index:status:queued', job.created, job.id)
	call('ZADD', 'cee:turns', 'NX', digits(now), job.tenant)
	call('RPUSH', 'cee:job_queue', 1)
	tally('cee:queued', job.tenant, 1)
	join_lane(job)
	if running_count(job.tenant) == 0 and call('EXISTS', 'cee:running') == 1 then
		wake_spare_slot(job.language)
	end
end

local function dequeue(job)
	call('ZREM', 'cee:index:status:queued', job.id)
	call('LPOP', 'cee:job_queue')
	tally('cee:queued', job.tenant, -1)
	leave_lane(job.id, lane_of(job), job.tenant)
end

-- The oldest job that waits in a lane, or nil. Entries that are no waiting job are removed, so that
-- they do not block the jobs behind them.
local function first_in_lane(lane, tenant)
	while true do
		local id = call('ZRANGE', queue_key(lane, tenant), 0, 0)[1]
		local job = id and read_job(id)
		if not id or (job and job.status == 'queued') then
			return job
		elseif call('ZSCORE', 'cee:index:status:queued', id) or not lane:find('|', 1, true) then
			-- Someone deleted its record.
			dequeue({ id = id, tenant = tenant, lane = lane })
		else
			-- An API host of the first release cancelled it, and did all but this.
			leave_lane(id, lane, tenant)
			if job and job.callback then
				queue_callback(job)
				renew_lifetime(job)
			end
		end
		unpin_job(id)
	end
end

local function announced(language)
	return call('SISMEMBER', 'cee:languages', language) == 1
		or call('EXISTS', 'cee:languages') == 0
end

-- A second language among `features` that no worker has announced, or nil.
local function unannounced_language(features)
	for feature in features:gmatch('[^,]+') do
		local language = feature_value(feature, 'language')
		if language and not announced(language) then
			return language
		end
	end
end
