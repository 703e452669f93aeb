-- Extends a lease, and appends the live events that come with it. Gives the lease's state.

-- Over all of a job's runs; each run has a lower cap of its own.
local MAX_EVENT_BYTES = 64 * MIB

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
note_attempt_cpu(job, text_arg())
-- The result has all that the events would say. A run whose events find no room makes no more, so
-- that a reader sees no gap.
if #lines > 0 and (job.events_ended == job.lease or make_room(job.tenant, #lines)) then
	update_job(job, 'events_ended', job.lease)
	lines = ''
end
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
	charge(job, added)
	call('PUBLISH', 'cee:changes', job.id)
end
return job.cancel and 'cancelled' or 'held'
