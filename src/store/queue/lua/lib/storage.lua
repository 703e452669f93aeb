-- How the keys of a job are let go. Redis expires them; for each lot of them, an entry in
-- cee:expiry says what to refund and which indexes to clean.

-- A request and result of more than this, together, may be dropped early to make room.
local BULKY_BYTES = 8192
-- Set aside for each job until it ends, so that a small result never has to wait for room.
local RESULT_ALLOWANCE_BYTES = 1024

local function forget_holding(id, tenant)
	change_holding(id, tenant, -number_at('cee:holdings:' .. tenant, id))
	call('ZREM', 'cee:bulky:' .. tenant, id)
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
		call('ZADD', 'cee:bulky:' .. job.tenant, digits(job.finished + result_lifetime()), job.id)
	end
	if result_is_public_only(job.id) then
		call('PEXPIREAT', 'cee:result:' .. job.id, at)
	end
	for _, kind in ipairs({ 'job', 'request', 'spec', 'brief', 'whole' }) do
		call('PEXPIREAT', 'cee:' .. kind .. ':' .. job.id, at)
	end
	if job.idempotency then
		call('PEXPIREAT', 'cee:idempotency:' .. job.idempotency, at)
	end
end

-- Ends the life of cee:result:ID where that is the one copy. Redis's own expiry would lose it.
local function move_large_result(job)
	if not result_is_public_only(job.id) then
		return
	elseif call('EXISTS', 'cee:result:' .. job.id) == 1 then
		call('RENAME', 'cee:result:' .. job.id, 'cee:whole:' .. job.id)
	else
		-- Another program has deleted it.
		call('DEL', 'cee:whole:' .. job.id)
		update_job(job, 'abridged', 1)
	end
end

local function drop_bulk(job)
	local expires = call('ZSCORE', 'cee:expiry', expiry_entry(job))
	if not expires then
		return
	end
	move_large_result(job)
	local request, whole = 'cee:request:' .. job.id, 'cee:whole:' .. job.id
	local whole_bytes = call('STRLEN', whole)
	local freed = call('STRLEN', request) + whole_bytes
	call('DEL', request, whole)
	call('ZREM', 'cee:expiry', expiry_entry(job))
	update_job(job, 'bytes', digits(job.bytes - freed), 'abridged',
		job.abridged or math.min(whole_bytes, 1))
	call('ZADD', 'cee:expiry', expires, expiry_entry(job))
	charge(job, -freed)
end

-- Refunds up to `limit` lots whose time has come. True if there may be more.
local function refund_expired(limit)
	local entries = due_members('cee:expiry', now, limit)
	for _, entry in ipairs(entries) do
		local id, bytes, tenant, language, verdict = unpack(cjson.decode(entry))
		call('ZREM', 'cee:expiry', entry)
		call('DECRBY', 'cee:stored', digits(bytes))
		-- An entry without a tenant is for the keys that go before the record does.
		local job = not tenant and read_job(id)
		if job then
			change_holding(id, job.tenant, -bytes)
			move_large_result(job)
		elseif tenant then
			forget_holding(id, tenant)
			unpin_job(id)
			unindex(id, tenant, language, verdict)
			-- A host of the first release, if it ended the job, gave the spec no lifetime.
			call('DEL', 'cee:spec:' .. id)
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
