-- Extends a lease, and appends the live events that come with it. Gives the lease's state.

-- Over all of a job's runs; each run has a lower cap of its own.
local MAX_EVENT_BYTES = 64 * 1048576

allow_when_full()
local job, held = leased_job()
if not held then
	return 'lost'
end
call('ZADD', 'cee:leases', digits(now + settings.lease), job.id)

-- Events are numbered within the run, so that those sent twice are stored once.
local number, added = number_arg(), 0
local bytes = tonumber(job.event_bytes) or 0
local lines, from = text_arg(), 1
while from <= #lines do
	-- A plain search: a pattern takes several times as long over megabytes.
	local line_end = lines:find('\n', from, true)
	local event = lines:sub(from, line_end - 1)
	from, number = line_end + 1, number + 1
	if number > tonumber(job.events_sent) and bytes + added + #event <= MAX_EVENT_BYTES then
		call('RPUSH', 'cee:events:' .. job.id, event)
		added = added + #event
	end
end
if added > 0 then
	update_job(job, 'events_sent', number, 'event_bytes', bytes + added)
	charge(added)
	call('PUBLISH', 'cee:changes', job.id)
end
return job.cancel and 'cancelled' or 'held'
