-- For an interactive slot: gives its job's next input, and whether that is the last. It also has a
-- job cancelled that nobody attends to, and then gives 1 as its third value.

-- A reader shows itself at least this often: see KEEPALIVE_MS in http/stream/streams.c.
local READER_PERIOD = 25 * SECOND

allow_when_full()
local job, held = leased_job()
-- The slot has the input up to `fetched`, and the program up to `taken`.
local fetched, taken, window, idle = number_arg(), number_arg(), number_arg(), number_arg() * MS
if not held then
	return { '', 0, 0 }
end

-- The compiler has ended, and its memory may go to the next job.
if job.taken_mb ~= job.memory_mb then
	update_job(job, 'taken_mb', job.memory_mb)
	wake_slot(lane_of(job))
end

local attended_until = math.max(job.started + idle, (job.input_at or 0) + idle,
	(job.read_at or 0) + math.max(idle, READER_PERIOD))
if now > attended_until and not job.cancel then
	update_job(job, 'cancel', 1, 'cancel_cause', 'it had no input and no reader for '
		.. idle / SECOND .. ' s (INTERACTIVE_IDLE_MS)')
end

drop_input(job, taken)
local dropped, posted = tonumber(job.input_dropped) or 0, tonumber(job.input_posted) or 0
local last = math.min(posted, taken + window)
local bytes = last > fetched
	and call('GETRANGE', input_key(job), fetched - dropped, last - dropped - 1) or ''
if bytes ~= '' and not job.took_input then
	update_job(job, 'took_input', 1)
end
return { bytes, job.input_closed and last == posted and 1 or 0, job.cancel and 1 or 0 }
