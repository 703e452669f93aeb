-- Gives live, finished, abridged, whether events are left, the events and the result.

local job = visible_job(text_arg(), text_arg())
if not job then
	return nil
end
local after, budget = number_arg(), number_arg()
local key = 'cee:events:' .. job.id
local total = budget > 0 and job.event_bytes and call('LLEN', key) or 0
local events = {}
while budget > 0 and after < total do
	local event = call('LINDEX', key, after)
	events[#events + 1] = event
	after, budget = after + 1, budget - #event
end
local more = after < total
return {
	job.live, job.finished and 1 or 0, job.abridged or 0, more and 1 or 0, events,
	job.finished and not more and read_result(job.id) or '',
}
