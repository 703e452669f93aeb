-- What counts toward MAX_STORED_MB, and how it is let go. Redis expires the keys; for each lot of
-- them, an entry in cee:expiry says what to refund and which indexes to clean.

-- A request and result of more than this, together, may be dropped early to make room.
local BULKY_BYTES = 8192

local function stored_bytes()
	return tonumber(call('GET', 'cee:stored')) or 0
end

local function charge(bytes)
	if bytes ~= 0 then
		call('INCRBY', 'cee:stored', digits(bytes))
	end
end

local function result_lifetime()
	return math.min(settings.result_ttl, settings.job_ttl)
end

local function unindex(id, tenant, language, verdict)
	for _, index in ipairs({ 'all', 'tenant:' .. tenant, 'language:' .. language,
		'verdict:' .. verdict, 'status:failed', 'dead' }) do
		call('ZREM', 'cee:index:' .. index, id)
	end
	call('ZREM', 'cee:bulky', id)
end

local function expiry_entry(job)
	return cjson.encode({ job.id, tonumber(job.bytes), job.tenant, job.language, job.verdict })
end

-- Starts the clock of a job that has ended, and that the history no longer needs.
local function let_expire(job)
	local expires = job.finished + settings.job_ttl
	local at = digits(expires / MS)
	call('ZADD', 'cee:expiry', digits(expires), expiry_entry(job))
	if tonumber(job.bytes) > BULKY_BYTES and not job.dead then
		call('ZADD', 'cee:bulky', digits(job.finished + result_lifetime()), job.id)
	end
	for _, kind in ipairs({ 'job', 'request', 'spec', 'brief', 'whole' }) do
		call('PEXPIREAT', 'cee:' .. kind .. ':' .. job.id, at)
	end
	if job.idempotency then
		call('PEXPIREAT', 'cee:idempotency:' .. job.idempotency, at)
	end
end

local function drop_bulk(job)
	local expires = call('ZSCORE', 'cee:expiry', expiry_entry(job))
	if not expires then
		return
	end
	local request, whole = 'cee:request:' .. job.id, 'cee:whole:' .. job.id
	local whole_bytes = call('STRLEN', whole)
	local freed = call('STRLEN', request) + whole_bytes
	call('DEL', request, whole)
	call('ZREM', 'cee:expiry', expiry_entry(job))
	update_job(job, 'bytes', digits(job.bytes - freed), 'abridged', math.min(whole_bytes, 1))
	call('ZADD', 'cee:expiry', expires, expiry_entry(job))
	charge(-freed)
end

-- Frees up to `limit` lots, so that `wanted` more bytes fit. True if there may be more to free.
local function reclaim(wanted, limit)
	local entries = due_members('cee:expiry', now, limit)
	for _, entry in ipairs(entries) do
		local id, bytes, tenant, language, verdict = unpack(cjson.decode(entry))
		call('ZREM', 'cee:expiry', entry)
		charge(-bytes)
		if tenant then
			unindex(id, tenant, language, verdict)
			-- A host of the first release, if it ended the job, gave the spec no lifetime.
			call('DEL', 'cee:spec:' .. id)
		end
	end
	for _, id in ipairs(due_members('cee:bulky', now, limit)) do
		if stored_bytes() + wanted <= settings.max_stored then
			break
		end
		call('ZREM', 'cee:bulky', id)
		local job = read_job(id)
		if job then
			drop_bulk(job)
		end
	end
	return #entries == limit
end

-- Puts a job that has changed in the history's backlog.
local function note_change(job)
	if not (job.version or settings.history) then
		return
	end
	update_job(job, 'version', digits(math.max(now, (job.version or 0) + 1)))
	call('ZADD', 'cee:outbox', 'NX', digits(now), job.id)
	if call('EXISTS', 'cee:wake:outbox') == 0 then
		call('RPUSH', 'cee:wake:outbox', 1)
	end
end
