-- A job's lease, and the two ways out of it: to the job's end, or back to the queue.

-- Reads a lease from the arguments. Gives the job, and whether the lease still holds.
local function leased_job()
	local job = read_job(text_arg())
	local lease = text_arg()
	local mine = job ~= nil and job.lease == lease
	return job, mine and job.status == 'running', mine
end

local function note_attempt_cpu(job, cpu_ns)
	if tonumber(cpu_ns) > tonumber(job.attempt_cpu_ns or 0) then
		update_job(job, 'attempt_cpu_ns', cpu_ns)
	end
end

local function drop_lease(job)
	call('ZREM', 'cee:leases', job.id)
	call('ZREM', 'cee:index:status:running', job.id)
	call('HDEL', 'cee:held:' .. job.instance, job.slot)
	tally('cee:running', job.tenant, -1)
	if is_interactive(lane_of(job)) then
		tally('cee:running:interactive', job.tenant, -1)
		-- One of them may have been waiting for this one's memory.
		wake_for_tenant(job.tenant, wake_slot)
	end
	if number_at('cee:tenant:' .. job.tenant, 'max_running') > 0 then
		wake_for_tenant(job.tenant, wake_slot)
	end
end

-- A job that the first release accepted has no `spec_bytes`, and that release's hosts will read its
-- result. Otherwise a large result is stored once: see result_awaits_rename().
local function is_stored_once(job, result_bytes, brief_bytes)
	return job.spec_bytes and brief_bytes > 0 and result_bytes > BULKY_BYTES
end

-- What is let go when a job ends. Only a dead letter can be run again, and so needs its spec and
-- its pins.
local function freed_at_end(job)
	if not job.spec_bytes then
		return 0
	end
	return RESULT_ALLOWANCE_BYTES + (job.dead and 0 or job.spec_bytes)
end

-- Gives the bytes that a result takes, and by how much it makes its job grow.
local function result_cost(job, result_bytes, brief_bytes)
	local copies = is_stored_once(job, result_bytes, brief_bytes) and 1 or 2
	local bytes = copies * result_bytes + brief_bytes
	return bytes, bytes - freed_at_end(job)
end

-- `brief` is the result as lists show it, or '' if that is the whole of it.
local function keep_result(job, result, brief)
	local lifetime, short_lived = digits(result_lifetime() / MS), job.event_bytes or 0
	call('SET', 'cee:brief:' .. job.id, brief == '' and result or brief)
	if is_stored_once(job, #result, #brief) then
		call('SET', 'cee:result:' .. job.id, result)
		call('RPUSH', 'cee:whole:' .. job.id, 'in cee:result')
	else
		call('SET', 'cee:result:' .. job.id, result, 'PX', lifetime)
		short_lived = short_lived + #result
		if brief ~= '' then
			call('SET', 'cee:whole:' .. job.id, result)
		end
	end
	if job.event_bytes then
		call('PEXPIRE', 'cee:events:' .. job.id, lifetime)
	end
	call('ZADD', 'cee:expiry', digits(now + result_lifetime()),
		cjson.encode({ job.id, tonumber(short_lived) }))
end

-- The one place where a job ends. It has left the queue, or dropped its lease.
local function end_job(job, ending)
	drop_input(job, math.huge)
	if job.lane then
		count_for_problem(job.id, ending.verdict)
	end
	if not job.dead then
		call('DEL', 'cee:spec:' .. job.id)
		unpin_job(job.id)
	end
	charge(job, select(2, result_cost(job, #ending.result, #ending.brief)))
	update_job(job, 'status', ending.status, 'verdict', ending.verdict, 'error', ending.error,
		'cpu_ns', ending.cpu_ns, 'finished', digits(now),
		'bytes', digits(job.bytes - freed_at_end(job) + #ending.result + #ending.brief))
	keep_result(job, ending.result, ending.brief)
	if job.verdict ~= 'ok' then
		call('ZADD', 'cee:index:verdict:' .. job.verdict, job.created, job.id)
	end
	if job.status == 'failed' then
		call('ZADD', 'cee:index:status:failed', job.created, job.id)
	end
	count_ending(job)
	if job.callback then
		queue_callback(job)
	end
	note_change(job)
	if not job.version then
		let_expire(job)
	end
	call('PUBLISH', 'cee:changes', job.id)
	call('PUBLISH', 'result:' .. job.id, ending.result)
end

-- For an ending that no slot reports. A test holds these fields against job/result/result_json.c.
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

-- Takes a running job from its slot. With a `cause` the attempt counts, and so does the CPU time
-- that the slot last reported; with nil they do not.
local function take_back(job, cause)
	drop_lease(job)
	if job.attempt_cpu_ns and (cause or job.cancel) then
		count_cpu(job.tenant, job.attempt_cpu_ns)
	end
	if job.result_waits_since then
		update_job(job, 'room_wait_before',
			digits((job.room_wait_before or 0) - (now - job.result_waits_since)))
	end
	call('HDEL', 'cee:job:' .. job.id, 'attempt_cpu_ns', 'result_waits_since')
	update_job(job, 'lease', '', 'attempts', job.attempts - (cause and 0 or 1))
	if job.cancel then
		end_without_run(job, 'cancelled', job.cancel_cause or 'cancelled')
	elseif job.took_input then
		end_without_run(job, 'internal_error', 'the job had taken input, so it was not run again: '
			.. (cause or 'its worker stopped, or could not go on'))
	elseif cause and job.attempts >= settings.max_attempts then
		dead_letter(job, 'gave up after attempt ' .. job.attempts .. ' (MAX_ATTEMPTS): ' .. cause)
	elseif waited(job) > settings.max_wait and tonumber(job.runs) > settings.max_attempts then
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
