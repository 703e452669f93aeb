-- A job's lease, and the two ways out of it: to the job's end, or back to the queue.

-- Reads a lease from the arguments. Gives the job, and whether the lease still holds.
local function leased_job()
	local job = read_job(text_arg())
	local lease = text_arg()
	local mine = job ~= nil and job.lease == lease
	return job, mine and job.status == 'running', mine
end

local function drop_lease(job)
	call('ZREM', 'cee:leases', job.id)
	call('ZREM', 'cee:index:status:running', job.id)
	call('HDEL', 'cee:held:' .. job.instance, job.slot)
	tally('cee:running', job.tenant, -1)
	if number_at('cee:tenant:' .. job.tenant, 'max_running') > 0 then
		for _, lane in ipairs(call('ZRANGE', 'cee:heads:' .. job.tenant, 0, -1)) do
			wake_slot(lane)
		end
	end
end

-- `brief` is the result as lists show it, or '' if that is the whole of it.
local function keep_result(job, result, brief)
	local lifetime = digits(result_lifetime() / MS)
	call('SET', 'cee:result:' .. job.id, result, 'PX', lifetime)
	call('SET', 'cee:brief:' .. job.id, brief == '' and result or brief)
	if brief ~= '' then
		call('SET', 'cee:whole:' .. job.id, result)
	end
	if job.event_bytes then
		call('PEXPIRE', 'cee:events:' .. job.id, lifetime)
	end
	local short_lived = cjson.encode({ job.id, #result + (job.event_bytes or 0) })
	call('ZADD', 'cee:expiry', digits(now + result_lifetime()), short_lived)
	charge(2 * #result + #brief)
end

-- The one place where a job ends. It has left the queue, or dropped its lease.
local function end_job(job, ending)
	-- Only a dead letter can be run again.
	local freed = 0
	if not job.dead then
		freed = tonumber(job.spec_bytes) or 0
		call('DEL', 'cee:spec:' .. job.id)
		charge(-freed)
	end
	update_job(job, 'status', ending.status, 'verdict', ending.verdict, 'error', ending.error,
		'cpu_ns', ending.cpu_ns, 'finished', digits(now),
		'bytes', digits(job.bytes - freed + #ending.result + #ending.brief))
	keep_result(job, ending.result, ending.brief)
	if job.verdict ~= 'ok' then
		call('ZADD', 'cee:index:verdict:' .. job.verdict, job.created, job.id)
	end
	if job.status == 'failed' then
		call('ZADD', 'cee:index:status:failed', job.created, job.id)
	end
	count_ending(job)
	note_change(job)
	if not job.version then
		let_expire(job)
	end
	call('PUBLISH', 'cee:changes', job.id)
	call('PUBLISH', 'result:' .. job.id, ending.result)
end

-- For an ending that no slot reports. A test holds these fields against job/result_json.c.
local function end_without_run(job, verdict, cause)
	local result = cjson.encode({
		id = job.id, verdict = verdict, error = verdict ~= 'cancelled' and cause or nil,
		stdout = '', stderr = '', exit_code = -1, time_used = 0, cpu_time_used = 0,
		memory_used_bytes = 0, timeout = false, oom = false, output_truncated = false,
	})
	end_job(job, {
		status = 'failed', verdict = verdict, error = cause, cpu_ns = '0', brief = '',
		result = result,
	})
end

local function dead_letter(job, cause)
	update_job(job, 'dead', 1)
	call('ZADD', 'cee:index:dead', job.created, job.id)
	count('dead_letters')
	end_without_run(job, 'internal_error', cause)
end

-- Takes a running job from its slot. With a `cause` the attempt counts; with nil it does not.
local function take_back(job, cause)
	drop_lease(job)
	update_job(job, 'lease', '', 'attempts', job.attempts - (cause and 0 or 1))
	if job.cancel then
		end_without_run(job, 'cancelled', 'cancelled')
	elseif cause and job.attempts >= settings.max_attempts then
		dead_letter(job, 'gave up after attempt ' .. job.attempts .. ' (MAX_ATTEMPTS): ' .. cause)
	elseif now - job.created > settings.max_wait and tonumber(job.runs) > settings.max_attempts then
		-- An idle slot would claim it again before any sweep saw it waiting.
		dead_letter(job, 'no worker could finish the job within MAX_QUEUE_SECONDS')
	else
		count(cause and 'retries' or 'releases')
		update_job(job, 'status', 'queued')
		call('HDEL', 'cee:job:' .. job.id, 'started', 'worker')
		enqueue(job)
		note_change(job)
	end
end
