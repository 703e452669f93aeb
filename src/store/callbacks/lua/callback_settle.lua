-- Takes the outcomes of tries. Each is an id, the try's number, the new state, the answer's status
-- or 0, why there was none or '', and for the state 'pending' the pause in ms.

local function is_too_late(job, due)
	return now - job.finished >= CALLBACK_TIMES.retried
		or due - job.finished > CALLBACK_TIMES.last_try
end

local function settle(job, attempt, state, status, cause, due)
	local progress = cjson.decode(job.callback)
	-- The lease of an earlier try has lapsed, and only its success is news.
	if state ~= 'delivered' and attempt ~= progress.attempts then
		return
	end
	progress.last_status = status > 0 and status or cjson.null
	progress.last_error = cause ~= '' and cause or nil
	progress.state = state == 'pending' and is_too_late(job, due) and 'abandoned' or state
	if state ~= 'delivered' then
		count('callback_failures')
	end
	if progress.state ~= 'pending' then
		return end_callback(job, progress)
	end
	set_callback_due(job.id, job.tenant, job.callback_receiver, due)
	store_progress(job, progress)
	-- The history writer of a first release's host gives a record only its usual lifetime.
	renew_lifetime(job)
end

allow_when_full()
local outcomes = other_args()
for i = 1, #outcomes, 6 do
	local id, attempt, state, status, cause, pause_ms = unpack(outcomes, i, i + 5)
	local job = read_job(id)
	if job and job.callback_queued and not job.callback_ended then
		settle(job, tonumber(attempt), state, tonumber(status), cause, now + pause_ms * MS)
	end
end
return 0
