-- ARGV: subject, limit. Returns {granted, remaining, seconds until one more is allowed}.
-- The list holds the times of the last minute's grants, oldest first, by Redis's clock.
local WINDOW_MS = 60000
local key, limit = 'cee:rate:' .. ARGV[1], tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function granted_at(index)
	return tonumber(redis.call('LINDEX', key, index)) or now
end

while granted_at(0) <= now - WINDOW_MS do
	redis.call('LPOP', key)
end

local count = redis.call('LLEN', key)
local granted = count < limit
if granted then
	count = redis.call('RPUSH', key, string.format('%d', now))
	redis.call('PEXPIRE', key, WINDOW_MS)
end

-- There are more than the limit only after it was lowered.
local frees_at = granted_at(math.max(count - limit, 0)) + WINDOW_MS
return { granted and 1 or 0, math.max(limit - count, 0), math.ceil((frees_at - now) / 1000) }
