-- The rate limit. A subject's list holds the times of the last minute's grants, oldest first.

local RATE_WINDOW = 60 * SECOND

local function granted_at(rate, index)
	return tonumber(call('LINDEX', rate.key, index)) or now
end

-- Forgets the grants that are too old to count. With a limit of 0 it reads nothing.
local function open_rate(subject, limit)
	local rate = { key = 'cee:rate:' .. subject, limit = limit }
	if limit > 0 then
		while granted_at(rate, 0) <= now - RATE_WINDOW do
			call('LPOP', rate.key)
		end
		rate.used = call('LLEN', rate.key)
	end
	return rate
end

local function use_rate(rate)
	rate.used = call('RPUSH', rate.key, digits(now))
	call('PEXPIRE', rate.key, RATE_WINDOW / MS)
end

-- The time until one more is allowed: when the oldest grant expires, or a later one if the limit
-- was lowered.
local function rate_wait(rate)
	return granted_at(rate, math.max(rate.used - rate.limit, 0)) + RATE_WINDOW - now
end

-- How many remain, and the seconds until that rises.
local function rate_reply(rate)
	return { math.max(rate.limit - rate.used, 0), math.ceil(rate_wait(rate) / SECOND) }
end
