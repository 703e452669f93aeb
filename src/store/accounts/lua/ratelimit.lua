-- Gives whether one more is granted, how many remain, and the seconds until one more is allowed.
-- The list holds the times of the last minute's grants, oldest first.

local WINDOW = 60 * SECOND

local key, limit = 'cee:rate:' .. text_arg(), number_arg()

local function granted_at(index)
	return tonumber(call('LINDEX', key, index)) or now
end

while granted_at(0) <= now - WINDOW do
	call('LPOP', key)
end

local used = call('LLEN', key)
local granted = used < limit
if granted then
	used = call('RPUSH', key, digits(now))
	call('PEXPIRE', key, WINDOW / MS)
end

-- The grant whose expiry allows one more: the oldest, or a later one if the limit was lowered.
local frees_at = granted_at(math.max(used - limit, 0)) + WINDOW
return { granted and 1 or 0, math.max(limit - used, 0), math.ceil((frees_at - now) / SECOND) }
