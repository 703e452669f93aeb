-- The start of every script: its arguments, Redis's clock and the caller's settings.
-- docs/operations.md describes the keys. Times are microseconds since 1970.

local call = redis.call
local MS, SECOND, DAY = 1000, 1000000, 86400000000
local MIB = 1048576

local taken = 0
local function text_arg()
	taken = taken + 1
	return ARGV[taken]
end

local function number_arg()
	return tonumber(text_arg())
end

local function other_args()
	return { unpack(ARGV, taken + 1) }
end

-- In the order of script_args().
local settings = {}
settings.max_attempts = number_arg()
settings.lease = number_arg() * MS
settings.result_ttl = number_arg() * SECOND
settings.job_ttl = number_arg() * SECOND
settings.max_wait = number_arg() * SECOND
settings.max_stored = number_arg()
settings.history = number_arg() == 1
-- Of Redis's disk, in bytes. Nil on a host that cannot see it.
settings.disk_free = number_arg()
settings.disk_reserve = number_arg()

local clock = call('TIME')
local now = clock[1] * SECOND + clock[2]
local today = math.floor(now / DAY)

-- Lua's own conversion keeps 14 digits, too few for a time.
local function digits(number)
	return string.format('%d', number)
end

local function number_at(key, field)
	return tonumber(call('HGET', key, field)) or 0
end

-- Changes a count that is kept only while it is above 0. Gives by how much it did change.
local function tally(key, field, change)
	local total = call('HINCRBY', key, field, digits(change))
	if total <= 0 then
		call('HDEL', key, field)
	end
	return change - math.min(total, 0)
end

-- Nil if there is no such hash.
local function read_hash(key)
	local flat = call('HGETALL', key)
	if #flat == 0 then
		return nil
	end
	local hash = {}
	for i = 1, #flat, 2 do
		hash[flat[i]] = flat[i + 1]
	end
	return hash
end

local function read_job(id)
	local job = read_hash('cee:job:' .. id)
	if job then
		job.id = id
	end
	return job
end

-- The job, if `viewer` may see it. The operator is ''.
local function visible_job(id, viewer)
	local job = read_job(id)
	if job and (viewer == '' or viewer == job.tenant) then
		return job
	end
end

-- Takes names and values, and keeps the table in step with Redis.
local function update_job(job, ...)
	local changes = { ... }
	for i = 1, #changes, 2 do
		job[changes[i]] = changes[i + 1]
	end
	call('HSET', 'cee:job:' .. job.id, ...)
end

-- A large result lies only in cee:result:ID for RESULT_TTL_SECONDS, and is then renamed to
-- cee:whole:ID. Until then the latter is a list, so that a host of the first release fails to read
-- it, and does not take the brief form for the whole.
local function result_awaits_rename(id)
	return call('TYPE', 'cee:whole:' .. id).ok == 'list'
end

-- The key that holds the most of a job's result.
local function result_key(id)
	local key = (result_awaits_rename(id) and 'cee:result:' or 'cee:whole:') .. id
	return call('EXISTS', key) == 1 and key or 'cee:brief:' .. id
end

-- A request or result that has moved to the blob store leaves a hash in its key. A host of the
-- first release fails to read that, and so does not take it for the value.
local function is_moved(key)
	return call('TYPE', key).ok == 'hash'
end

local function value_length(key)
	return is_moved(key) and number_at(key, 'size') or call('STRLEN', key)
end

-- Gives the value, or the note that store/blobs/moved.c reads.
local function read_value(key)
	return is_moved(key) and call('HMGET', key, 'format', 'store', 'object', 'size', 'digest')
		or call('GET', key)
end

local function read_result(id)
	local result = read_value(result_key(id))
	if type(result) == 'table' then
		result[#result + 1] = call('GET', 'cee:brief:' .. id)
	end
	return result
end

-- What record_from_reply() reads.
local function record_reply(id, result)
	return { id, call('HGETALL', 'cee:job:' .. id), result or '' }
end

local function sum_of_values(key)
	local sum = 0
	for _, value in ipairs(call('HVALS', key)) do
		sum = sum + value
	end
	return sum
end

-- Whether a lane's jobs take live input: see lib/queue.lua for its name.
local function is_interactive(lane)
	return lane:find('[|,]live_input[|,]') ~= nil
end

local function due_members(key, time, limit)
	return call('ZRANGEBYSCORE', key, '-inf', digits(time), 'LIMIT', 0, limit)
end

-- At maxmemory Redis refuses a script's first write if that could take memory, but allows all that
-- follow a first write. DEL takes none, so after this call the script may write. Every script that
-- helps an accepted job to its end starts with it.
local function allow_when_full()
	call('DEL', 'cee:nothing')
end
