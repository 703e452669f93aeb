-- Registers a worker for `lifetime` ms, and announces its languages.

-- An announcement outlasts its worker by MAX_QUEUE_SECONDS, and at least this long.
local MIN_ANNOUNCEMENT = 3600 * SECOND

local instance, id, lifetime, slots = text_arg(), text_arg(), number_arg(), number_arg()
-- The languages that it takes now, with spaces between.
local takes = text_arg()
-- Its features with commas between, and the highest memory limit that it can give a job.
local features, memory_mb = text_arg(), text_arg()
local versions, description = text_arg(), text_arg()
local pool_hits, pool_misses = number_arg(), number_arg()
local spare_slots = number_arg() or 0
local compile_hits, compile_misses = number_arg() or 0, number_arg() or 0
local runtime_hits, interactive_slots = number_arg() or 0, number_arg() or 0

local function forget_absent_workers()
	call('ZREMRANGEBYSCORE', 'cee:workers', '-inf', digits(now))
	local absent = due_members('cee:announcers',
		now - math.max(settings.max_wait, MIN_ANNOUNCEMENT), -1)
	for _, worker in ipairs(absent) do
		call('ZREM', 'cee:announcers', worker)
		call('HDEL', 'cee:announcements', worker)
		call('HDEL', 'cee:announced_memory', worker)
	end
	return #absent > 0
end

local function merge_announcements()
	call('DEL', 'cee:languages', 'cee:largest_worker')
	-- The empty member keeps the set in being when workers are known and have no language.
	call('SADD', 'cee:languages', '')
	local largest = {}
	for worker, announcement in pairs(read_hash('cee:announcements')) do
		-- A worker of the first release names no size, and takes any job.
		local size = tonumber(call('HGET', 'cee:announced_memory', worker)) or math.huge
		for language in pairs(cjson.decode(announcement)) do
			largest[language] = math.max(largest[language] or 0, size)
		end
	end
	for language, size in pairs(largest) do
		call('SADD', 'cee:languages', language)
		if size < math.huge then
			call('HSET', 'cee:largest_worker', language, digits(size))
		end
	end
end

-- A worker that was killed did not retire. Should one of the same id be alive after all, its next
-- heartbeat lists it again.
local function forget_predecessors()
	for _, other in ipairs(call('ZRANGE', 'cee:workers', 0, -1)) do
		if call('HGET', 'cee:worker:' .. other, 'id') == id then
			call('ZREM', 'cee:workers', other)
		end
	end
end

allow_when_full()
local key = 'cee:worker:' .. instance
if call('EXISTS', key) == 0 then
	forget_predecessors()
end
if call('HGET', key, 'takes') ~= takes or call('HGET', key, 'features') ~= features then
	wake_worker(instance, slots + spare_slots)
end
call('HSET', key, 'id', id, 'takes', takes, 'slots', slots, 'description', description,
	'features', features, 'memory_mb', memory_mb, 'spare_slots', spare_slots,
	'interactive_slots', interactive_slots)
call('PEXPIRE', key, lifetime)
call('ZADD', 'cee:workers', digits(now + lifetime * MS), instance)
call('ZADD', 'cee:announcers', digits(now), id)
local blob_store = (',' .. features):match(',blobs=([^,]+)')
if blob_store then
	call('ZADD', 'cee:blob_stores', digits(now), blob_store)
end
if forget_absent_workers() or call('HGET', 'cee:announcements', id) ~= versions
	or call('HGET', 'cee:announced_memory', id) ~= memory_mb then
	call('HSET', 'cee:announced_memory', id, memory_mb)
	call('HSET', 'cee:announcements', id, versions)
	merge_announcements()
end
if pool_hits + pool_misses > 0 then
	count('pool_hits', pool_hits)
	count('pool_misses', pool_misses)
end
if runtime_hits > 0 then
	count('runtime_hits', runtime_hits)
end
if compile_hits + compile_misses > 0 then
	count('compile_hits', compile_hits)
	count('compile_misses', compile_misses)
end
return 0
