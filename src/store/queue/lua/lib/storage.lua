-- How the keys of a job are let go. Redis expires them; for those that expire together, an
-- entry in cee:expiry says how many bytes to refund and which indexes to clean.

-- A request and result of more than this, together, may be dropped early to make room.
local BULKY_BYTES = 8192
-- One of at least this size may move to the blob store. It is above LARGE_BYTES in http/fastcgi.h,
-- so the processes that must not wait never need one.
local MOVABLE_BYTES = 65536
-- Set aside for each job until it ends, so that a small result never has to wait for room.
local RESULT_ALLOWANCE_BYTES = 1024
-- After a job's end: how long its callback is retried; the latest time for a try; when the sweep
-- gives it up; and how long the record is kept for it.
local CALLBACK_TIMES = {
	retried = DAY, last_try = DAY + 3600 * SECOND, abandoned = DAY + 5400 * SECOND,
	kept = DAY + 7200 * SECOND,
}
-- The one API that lists its own jobs, and so has an index.
local LISTED_API = 'judge0'

local function forget_holding(id, tenant)
	change_holding(id, tenant, -number_at('cee:holdings:' .. tenant, id))
	call('ZREM', 'cee:bulky:' .. tenant, id)
end

local function result_lifetime()
	return math.min(settings.result_ttl, settings.job_ttl)
end

local function unindex(id, tenant, language, verdict)
	for _, index in ipairs({ 'all', 'tenant:' .. tenant, 'language:' .. language,
		'verdict:' .. verdict, 'status:failed', 'dead', 'api:' .. LISTED_API }) do
		call('ZREM', 'cee:index:' .. index, id)
	end
	call('ZREM', 'cee:bulky', id)
	call('ZREM', 'cee:movable', 'cee:request:' .. id, 'cee:whole:' .. id)
end

-- It says enough to clean up after a job whose record has gone.
local function expiry_entry(job)
	return cjson.encode({ job.id, tonumber(job.bytes), job.tenant, job.language, job.verdict })
end

-- A result must first have had its time in cee:result:ID, which other programs read.
local function list_as_movable(job)
	local request, result = 'cee:request:' .. job.id, result_key(job.id)
	if value_length(request) >= MOVABLE_BYTES then
		call('ZADD', 'cee:movable', job.finished, request)
	end
	if result ~= 'cee:brief:' .. job.id and value_length(result) >= MOVABLE_BYTES then
		call('ZADD', 'cee:movable', digits(job.finished + result_lifetime()),
			'cee:whole:' .. job.id)
	end
end

-- Also for a while after the callback's end, so that its tenant can see how that went.
local function kept_for_callback_until(job)
	local latest = job.finished + CALLBACK_TIMES.kept
	if job.callback_ended then
		return math.min(job.callback_ended + result_lifetime(), latest)
	end
	return job.callback_queued and latest or 0
end

-- Starts the clock of a job that has ended, and that the history no longer needs.
local function let_expire(job)
	local expires = math.max(job.finished + settings.job_ttl, kept_for_callback_until(job))
	local at = digits(expires / MS)
	call('ZADD', 'cee:expiry', digits(expires), expiry_entry(job))
	if tonumber(job.bytes) > BULKY_BYTES and not job.dead then
		call('ZADD', 'cee:bulky:' .. job.tenant, digits(job.finished + result_lifetime()), job.id)
		-- Only the first release's jobs have no `spec_bytes`, and its hosts will read them.
		if job.spec_bytes then
			list_as_movable(job)
		end
	end
	if result_awaits_rename(job.id) then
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
	if not result_awaits_rename(job.id) then
		return
	elseif call('EXISTS', 'cee:result:' .. job.id) == 1 then
		call('RENAME', 'cee:result:' .. job.id, 'cee:whole:' .. job.id)
	else
		-- Another program has deleted it.
		call('DEL', 'cee:whole:' .. job.id)
		update_job(job, 'abridged', 1)
	end
end

local function shrink_ended_job(job, freed, expires)
	call('ZREM', 'cee:expiry', expiry_entry(job))
	update_job(job, 'bytes', digits(job.bytes - freed))
	call('ZADD', 'cee:expiry', expires, expiry_entry(job))
	charge(job, -freed)
end

-- Gives the bytes that were freed. What has moved to the blob store takes no room, and stays.
local function drop_value(key)
	if is_moved(key) then
		return 0
	end
	local bytes = call('STRLEN', key)
	call('DEL', key)
	return bytes
end

-- Makes room: drops an ended job's request and whole result, and keeps the brief result.
local function drop_bulk(job)
	local expires = call('ZSCORE', 'cee:expiry', expiry_entry(job))
	if not expires then
		return
	end
	move_large_result(job)
	local request_bytes = drop_value('cee:request:' .. job.id)
	local whole_bytes = drop_value('cee:whole:' .. job.id)
	update_job(job, 'abridged', whole_bytes > 0 and 1 or job.abridged or 0)
	shrink_ended_job(job, request_bytes + whole_bytes, expires)
end

-- Refunds up to `limit` entries of cee:expiry whose time has come. True if there may be more.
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

local function raise_version(job)
	update_job(job, 'version', digits(math.max(now, (job.version or 0) + 1)))
end

local function wake_history_writer()
	if call('EXISTS', 'cee:wake:outbox') == 0 then
		call('RPUSH', 'cee:wake:outbox', 1)
	end
end

-- Puts a job that has changed in the history's backlog.
local function note_change(job)
	if not (job.version or settings.history) then
		return
	end
	raise_version(job)
	call('ZADD', 'cee:outbox', 'NX', digits(now), job.id)
	wake_history_writer()
end
