-- Gives a job's record. A result that is longer than the last argument, if that is above 0, is left
-- out, and a fourth element says so.

local job = visible_job(text_arg(), text_arg())
if not job then
	return nil
end
local max_bytes = number_arg() or 0
if max_bytes > 0 and value_length(result_key(job.id)) > max_bytes then
	local reply = record_reply(job.id)
	reply[4] = 1
	return reply
end
return record_reply(job.id, read_result(job.id))
