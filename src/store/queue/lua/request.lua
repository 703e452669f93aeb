-- Gives a job's request as it was sent, or its spec: the third argument is 'request' or 'spec'.
-- Gives only the length if that is more than the last argument, unless that is 0.

local job = visible_job(text_arg(), text_arg())
if not job then
	return nil
end
local key, max_bytes = 'cee:' .. text_arg() .. ':' .. job.id, number_arg() or 0
local bytes = value_length(key)
return max_bytes > 0 and bytes > max_bytes and bytes or read_value(key)
