-- Gives a tenant's blob a name, and forgets the name that was given longest ago if there are too
-- many. All go once the tenant has given none for as long as an unused blob is kept.

local tenant, name, value = text_arg(), text_arg(), text_arg()
local max_count, lifetime_seconds = number_arg(), text_arg()
local names, ages = 'cee:blob_names:' .. tenant, 'cee:blob_name_ages:' .. tenant

call('ZADD', ages, digits(now), name)
call('HSET', names, name, value)
if call('ZCARD', ages) > max_count then
	call('HDEL', names, call('ZPOPMIN', ages)[1])
end
call('EXPIRE', ages, lifetime_seconds)
call('EXPIRE', names, lifetime_seconds)
