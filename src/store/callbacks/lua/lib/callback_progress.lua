-- What becomes of a pending callback.

-- The history may have all of the job already. Redis then need no longer have its whole result, so
-- the row is not written again: only this one field is, from a copy that outlasts the record.
local function note_callback_change(job)
	if not job.version then
		return
	elseif call('ZSCORE', 'cee:outbox', job.id) then
		return note_change(job)
	end
	raise_version(job)
	call('ZADD', 'cee:outbox:callbacks', 'NX', digits(now), job.id)
	call('HSET', 'cee:outbox:progress', job.id, cjson.encode({ job.version, job.callback }))
	wake_history_writer()
end

local function store_progress(job, progress)
	update_job(job, 'callback', cjson.encode(progress))
	note_callback_change(job)
end

local function remove_callback(id, tenant, receiver, state)
	call('ZREM', 'cee:callbacks', callback_entry(id, tenant, receiver))
	set_callback_due(id, tenant, receiver, nil)
	count('callbacks:' .. state)
end

-- The state in `progress` is 'delivered' or 'abandoned'.
local function end_callback(job, progress)
	remove_callback(job.id, job.tenant, job.callback_receiver, progress.state)
	update_job(job, 'callback_ended', digits(now))
	store_progress(job, progress)
	renew_lifetime(job)
end

-- Abandons up to `limit` that no sender took in time. True if there may be more.
local function abandon_old_callbacks(limit)
	local entries = due_members('cee:callbacks', now - CALLBACK_TIMES.abandoned, limit)
	for _, entry in ipairs(entries) do
		local id, tenant, receiver = unpack(cjson.decode(entry))
		local job = read_job(id)
		if job then
			local progress = cjson.decode(job.callback)
			progress.state = 'abandoned'
			progress.last_error = progress.last_error or 'no worker sent it in time'
			end_callback(job, progress)
		else
			remove_callback(id, tenant, receiver, 'abandoned')
		end
	end
	return #entries == limit
end
