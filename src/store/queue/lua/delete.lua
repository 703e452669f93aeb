-- Deletes a job that has ended, here and in the history. Gives 0 if it has not ended.

local id = text_arg()
local job = read_job(id)
if job and not job.finished then
	return 0
end
allow_when_full()
if job then
	-- The sweep refunds what the job held, and the collector removes what has moved.
	call('ZADD', 'cee:expiry', digits(now), expiry_entry(job))
	unindex(id, job.tenant, job.language, job.verdict)
	for _, kind in ipairs({ 'job', 'request', 'spec', 'brief', 'whole', 'result', 'events' }) do
		local key = 'cee:' .. kind .. ':' .. id
		if kind ~= 'job' and is_moved(key) then
			local moved = read_hash(key)
			call('ZADD', store_key(moved.store, 'moved'), 'XX', digits(now),
				moved.size .. ':' .. moved.object)
		end
		call('DEL', key)
	end
	if job.idempotency then
		call('DEL', 'cee:idempotency:' .. job.idempotency)
	end
end
-- An entry without a record tells the history to delete the row.
note_change(job or { id = id })
call('DEL', 'cee:job:' .. id)
return 1
