-- Gives the admission's name, and then the id and status, or else the limit, the seconds to wait
-- and what the refusal is about.

-- About what Redis needs for a job's record, keys and index entries.
local OVERHEAD_BYTES = 2048

local id, tenant, language = text_arg(), text_arg(), text_arg()
-- What a worker must have: features with commas between, and memory in MB.
local features, needed_mb = text_arg(), number_arg()
-- The memory that the job takes of its worker's, which may be its compiler's limit.
local taken_mb = text_arg()
local timeout_ms, memory_mb, live, warnings = text_arg(), text_arg(), text_arg(), text_arg()
-- The spec is '' if the worker is to read the request in its place.
local spec, request = text_arg(), text_arg()
local idempotency, digest = text_arg(), text_arg()
local max_depth, min_replicas = number_arg(), number_arg()
local pins = { tenant = tenant, store = text_arg(), digests = text_arg() }
local problem_name, problem_version = text_arg(), text_arg()
pins.problem = problem_name ~= '' and problem_key(tenant, problem_name, problem_version) or ''
-- A dead letter that this job repeats, or ''.
local letter_id = text_arg()
local letter = letter_id ~= '' and read_job(letter_id)

local function need_blob_store(store)
	local feature = store and store ~= '' and 'blobs=' .. store
	if feature and not (',' .. features .. ','):find(',' .. feature .. ',', 1, true) then
		features = features == '' and feature or features .. ',' .. feature
	end
end

if letter then
	pins = read_hash('cee:pins:' .. letter.id) or pins
	features = select(2, lane_needs(lane_of(letter)))
else
	need_blob_store(pins.store)
	need_blob_store(pins.problem ~= '' and call('HGET', pins.problem, 'store'))
end
local spec_bytes = #spec + #pins.digests
local bytes = spec_bytes + #request + #warnings + OVERHEAD_BYTES + RESULT_ALLOWANCE_BYTES

local function refuse(cause, limit, wait, subject)
	count('refusals:' .. cause)
	return { cause, limit or 0, math.ceil((wait or 0) / SECOND), subject }
end

local function repeat_of(first)
	if first.digest ~= digest then
		return refuse('idempotency_conflict')
	end
	-- Also a write for WAIT, which covers only what came before this connection's last one.
	update_job(first, 'repeated', 1)
	return { 'repeated', first.id, first.status }
end

-- Spares the job that WAIT would have withdrawn. An account may lack the right to INFO.
local function replicas_missing()
	local info = redis.pcall('INFO', 'replication')
	return type(info) == 'string' and select(2, info:gsub('state=online', '')) < min_replicas
end

-- A store that is merely away was announced before, and its jobs wait for it.
local function needs_unannounced_store()
	for feature in features:gmatch('[^,]+') do
		local store = feature_value(feature, 'blobs')
		if store and (tonumber(call('ZSCORE', 'cee:blob_stores', store)) or 0) == 0 then
			return call('EXISTS', 'cee:languages') == 1
		end
	end
	return false
end

local function refusal_for_needs()
	local second_language = unannounced_language(features)
	if letter_id ~= '' and not (letter and letter.dead) then
		return redis.error_reply('the dead letter has just been purged')
	elseif second_language then
		return refuse('checker_language_unavailable', 0, 0, second_language)
	elseif problem_name ~= ''
		and call('HGET', 'cee:problems:' .. tenant, problem_name) ~= problem_version then
		return refuse('problem_changed')
	end
	-- A dead letter's blobs are pinned, so none has gone.
	local missing = letter and {} or missing_blobs(pins)
	if #missing > 0 then
		return refuse('missing_blobs', 0, 0, missing)
	end
	return needs_unannounced_store() and refuse('blob_store_unseen')
end

local function refusal()
	local largest_mb = tonumber(call('HGET', 'cee:largest_worker', language))
	if not announced(language) then
		return refuse('language_unavailable')
	elseif largest_mb and needed_mb > largest_mb then
		return refuse('too_much_memory', largest_mb)
	end
	local limits = call('HMGET', 'cee:tenant:' .. tenant, 'max_queued', 'cpu_seconds_per_day')
	local max_queued, max_cpu = tonumber(limits[1]) or 0, tonumber(limits[2]) or 0
	local queued = number_at('cee:queued', tenant)
	if max_cpu > 0 and number_at(usage_key(today, tenant), 'cpu_ns') >= max_cpu * 1e9 then
		return refuse('quota_cpu', max_cpu, (today + 1) * DAY - now)
	elseif max_queued > 0 and queued >= max_queued then
		return refuse('quota_queued', max_queued, SECOND)
	elseif not within_share(tenant, queued, max_depth - call('LLEN', 'cee:job_queue') - 1) then
		return refuse('queue_full', max_depth, 2 * SECOND)
	elseif min_replicas > 0 and replicas_missing() then
		return refuse('no_replicas', min_replicas, 2 * SECOND)
	end
	local cause, limit_mb = make_room(tenant, bytes)
	return cause and refuse(cause, limit_mb, 30 * SECOND)
end

local first_id = idempotency ~= '' and call('GET', 'cee:idempotency:' .. idempotency)
local first = first_id and read_job(first_id)
local answer = first and repeat_of(first) or refusal_for_needs() or refusal()
if answer then
	return answer
end

-- Creation times order the queue and the lists, so they rise strictly.
local newest = call('ZRANGE', 'cee:index:all', -1, -1, 'WITHSCORES')[2]
local job = { id = id }
update_job(job, 'tenant', tenant, 'language', language, 'status', 'queued', 'attempts', 0,
	'timeout_ms', timeout_ms, 'memory_mb', memory_mb, 'live', live, 'bytes', bytes,
	'spec_bytes', spec_bytes, 'needed_mb', needed_mb, 'taken_mb', taken_mb,
	'created', digits(math.max(now, (newest or 0) + 1)))
call('SET', 'cee:request:' .. id, request)
if features ~= '' then
	update_job(job, 'lane', lane_name(language, features, 0))
	call('SET', 'cee:spec:' .. id, spec)
elseif spec ~= '' then
	-- A worker of the first release may end this job, and would leave its spec behind for ever.
	-- Should the spec go first, the request still says the same.
	call('SET', 'cee:spec:' .. id, spec, 'PX', digits((settings.max_wait + settings.job_ttl) / MS))
end
local room_wait = call('HGET', 'cee:room_wait', tenant)
if room_wait then
	update_job(job, 'room_wait_before', room_wait)
end
if warnings ~= '' then
	update_job(job, 'warnings', warnings)
end
if idempotency ~= '' then
	update_job(job, 'idempotency', idempotency, 'digest', digest)
	call('SET', 'cee:idempotency:' .. idempotency, id)
end
for _, index in ipairs({ 'all', 'tenant:' .. tenant, 'language:' .. language }) do
	call('ZADD', 'cee:index:' .. index, job.created, id)
end
call('SADD', 'cee:tenants', tenant)
pin_job(id, pins)
charge(job, bytes)
note_large_write(bytes)
enqueue(job)
note_change(job)
return { 'accepted', id, 'queued' }
