-- Gives whether the job has ended, whether events are left, the events, the result, the warnings,
-- whether the result was left out for its length, and whether the job lasts only while it is read.
-- The result comes only if it is wanted, and only after the last event.

local job = visible_job(text_arg(), text_arg())
if not job then
	return nil
end
local after, budget, wants_result = number_arg(), number_arg(), number_arg() == 1
-- 0 is no limit.
local max_result_bytes = number_arg() or 0
local needs_reader = not job.finished and is_interactive(job.lane or '')
if needs_reader and now - (job.read_at or 0) > 5 * SECOND then
	allow_when_full()
	update_job(job, 'read_at', digits(now))
end
local key = 'cee:events:' .. job.id
local total = budget > 0 and job.event_bytes and call('LLEN', key) or 0
local events = {}
while budget > 0 and after < total do
	local event = call('LINDEX', key, after)
	events[#events + 1] = event
	after, budget = after + 1, budget - #event
end
local more = after < total
local result_is_due = wants_result and job.finished and not more
local left_out = result_is_due and max_result_bytes > 0
	and value_length(result_key(job.id)) > max_result_bytes
return {
	job.finished and 1 or 0, more and 1 or 0, events,
	result_is_due and not left_out and read_result(job.id) or '',
	job.warnings or '', left_out and 1 or 0, needs_reader and 1 or 0,
}
