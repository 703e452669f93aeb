-- Takes in one job or a batch. Gives the state of the rate limit, and a list with an admission for
-- each job: its name, and then the id and status, or else the limit, the seconds to wait and what
-- the refusal is about.

-- About what Redis needs for a job's record, keys and index entries.
local OVERHEAD_BYTES = 2048
-- The same for its callback, without the URL.
local CALLBACK_BYTES = 1024
-- BATCH_MAX_JOBS
local MAX_JOBS = 500

local max_depth, min_replicas = number_arg(), number_arg()
-- An idempotency key that covers all the jobs, or ''.
local batch_key, batch_digest = text_arg(), text_arg()
-- With a limit of 0, the jobs count toward no rate.
local rate = open_rate(text_arg(), number_arg())

-- An offer is a job that has yet to be accepted or refused. Reads what add_job() in accept.c wrote.
local function read_offer(offer)
	offer.tenant, offer.language = text_arg(), text_arg()
	-- What a worker must have: features with commas between, and memory in MB.
	offer.features, offer.needed_mb = text_arg(), number_arg()
	-- The memory that the job takes of its worker's, which may be its compiler's limit.
	offer.taken_mb = text_arg()
	offer.timeout_ms, offer.memory_mb, offer.live = text_arg(), text_arg(), text_arg()
	offer.warnings = text_arg()
	-- The spec is '' if the worker is to read the request in its place.
	offer.spec, offer.request = text_arg(), text_arg()
	offer.pins = { tenant = offer.tenant, store = text_arg(), digests = text_arg() }
	offer.problem_name, offer.problem_version = text_arg(), text_arg()
	-- A dead letter that this job repeats, or ''.
	offer.letter_id = text_arg()
	offer.api = text_arg()
	-- The URL is '' for a job without a callback.
	offer.callback = { url = text_arg(), receiver = text_arg(), form = text_arg() }
	offer.needs_tenant_secret = number_arg() == 1
end

local function need_blob_store(offer, store)
	local feature = store and store ~= '' and 'blobs=' .. store
	if feature and not lists_feature(offer.features, feature) then
		offer.features = offer.features == '' and feature or offer.features .. ',' .. feature
	end
end

-- Works out what the job pins, what it needs of a worker, and how many bytes it takes.
local function resolve_needs(offer)
	offer.pins.problem = offer.problem_name ~= ''
		and problem_key(offer.tenant, offer.problem_name, offer.problem_version) or ''
	offer.letter = offer.letter_id ~= '' and read_job(offer.letter_id)
	if offer.letter then
		offer.pins = read_hash('cee:pins:' .. offer.letter_id) or offer.pins
		offer.features = select(2, lane_needs(lane_of(offer.letter)))
		-- The caller has the spec, which lacks the compiler's memory.
		offer.taken_mb = digits(math.max(offer.taken_mb, offer.letter.taken_mb or 0))
		offer.callback = { url = offer.letter.callback_url or '',
			receiver = offer.letter.callback_receiver, form = offer.letter.callback_form }
	else
		need_blob_store(offer, offer.pins.store)
		need_blob_store(offer,
			offer.pins.problem ~= '' and call('HGET', offer.pins.problem, 'store'))
	end
	offer.spec_bytes = #offer.spec + #offer.pins.digests
	offer.bytes = offer.spec_bytes + #offer.request + #offer.warnings + OVERHEAD_BYTES
		+ RESULT_ALLOWANCE_BYTES
	if offer.callback.url ~= '' then
		offer.bytes = offer.bytes + #offer.callback.url + CALLBACK_BYTES
	end
end

local function refuse(cause, limit, wait, subject)
	count('refusals:' .. cause)
	return { cause, limit or 0, math.ceil((wait or 0) / SECOND), subject }
end

-- Each job of a batch has a key of its own. The first has the batch's, as a single job would.
local function key_at(place)
	return place == 1 and batch_key or batch_key .. ':' .. place
end

-- Any one job of the earlier batch may be all that was accepted of it, or all that is left.
local function batch_key_is_taken()
	local keys = {}
	for place = 1, MAX_JOBS do
		keys[place] = 'cee:idempotency:' .. key_at(place)
	end
	for _, id in ipairs(call('MGET', unpack(keys))) do
		local digest = id and call('HGET', 'cee:job:' .. id, 'digest')
		if digest then
			return digest ~= batch_digest
		end
	end
	return false
end

-- The admission for an offer whose idempotency key is known, or nil.
local function earlier_admission(offer)
	local id = offer.idempotency ~= '' and call('GET', 'cee:idempotency:' .. offer.idempotency)
	local first = id and read_job(id)
	if not first then
		return nil
	elseif first.digest ~= offer.digest then
		return refuse('idempotency_conflict')
	end
	-- Also a write for WAIT, which covers only what came before this connection's last one.
	update_job(first, 'repeated', 1)
	return { 'repeated', first.id, first.status }
end

-- With too few replicas online, jobs are refused at once, and not stored and then withdrawn after
-- WAIT has failed. An account may lack the right to INFO, and then only WAIT decides.
local function count_replicas()
	local info = redis.pcall('INFO', 'replication')
	return type(info) == 'string' and select(2, info:gsub('state=online', '')) or math.huge
end
local replicas_missing = min_replicas > 0 and count_replicas() < min_replicas

-- A store that is merely away was announced before, and its jobs wait for it.
local function needs_unannounced_store(features)
	for feature in features:gmatch('[^,]+') do
		local store = feature_value(feature, 'blobs')
		if store and (tonumber(call('ZSCORE', 'cee:blob_stores', store)) or 0) == 0 then
			return call('EXISTS', 'cee:languages') == 1
		end
	end
	return false
end

-- Gives a table that makes each of its values when it is first asked for, since the jobs of a batch
-- mostly share them.
local function lazy_table(make)
	return setmetatable({}, { __index = function(known, name)
		known[name] = make(name)
		return known[name]
	end })
end

local languages = lazy_table(function(id)
	return {
		announced = announced(id),
		largest_mb = tonumber(call('HGET', 'cee:largest_worker', id)),
	}
end)

local tenants = lazy_table(function(name)
	local limits = call('HMGET', 'cee:tenant:' .. name, 'max_queued', 'cpu_seconds_per_day')
	return {
		max_queued = tonumber(limits[1]) or 0,
		max_cpu = tonumber(limits[2]) or 0,
		room_wait = call('HGET', 'cee:room_wait', name),
	}
end)

local function refusal_for_needs(offer)
	local second_language = unannounced_language(offer.features)
	if offer.letter_id ~= '' and not (offer.letter and offer.letter.dead) then
		return redis.error_reply('the dead letter has just been purged')
	elseif offer.needs_tenant_secret and call('EXISTS', 'cee:secret:' .. offer.tenant) == 0 then
		return refuse('no_callback_secret')
	elseif second_language then
		return refuse('checker_language_unavailable', 0, 0, second_language)
	elseif offer.problem_name ~= '' and offer.problem_version
		~= call('HGET', 'cee:problems:' .. offer.tenant, offer.problem_name) then
		return refuse('problem_changed')
	end
	-- A dead letter's blobs are pinned, so none has gone.
	local missing = offer.letter and {} or missing_blobs(offer.pins)
	if #missing > 0 then
		return refuse('missing_blobs', 0, 0, missing)
	elseif needs_unannounced_store(offer.features) then
		return refuse('blob_store_unseen')
	elseif not languages[offer.language].announced then
		return refuse('language_unavailable')
	end
	local largest_mb = languages[offer.language].largest_mb
	if largest_mb and offer.needed_mb > largest_mb then
		-- An interactive job needs a worker of twice its size.
		local part = is_interactive(lane_name(offer.language, offer.features, 0)) and 2 or 1
		return refuse('too_much_memory', math.floor(largest_mb / part))
	end
end

-- Making room can be much work, so after it has failed the rest of a batch does not try.
local find_room = make_room

local function refusal_for_limits(tenant, bytes)
	if rate.limit > 0 and rate.used >= rate.limit then
		return refuse('rate_limit', rate.limit, rate_wait(rate))
	end
	local max_queued, max_cpu = tenants[tenant].max_queued, tenants[tenant].max_cpu
	local queued = number_at('cee:queued', tenant)
	if max_cpu > 0 and number_at(usage_key(today, tenant), 'cpu_ns') >= max_cpu * 1e9 then
		return refuse('quota_cpu', max_cpu, (today + 1) * DAY - now)
	elseif max_queued > 0 and queued >= max_queued then
		return refuse('quota_queued', max_queued, SECOND)
	elseif not within_share(tenant, queued, max_depth - call('LLEN', 'cee:job_queue') - 1) then
		return refuse('queue_full', max_depth, 2 * SECOND)
	elseif replicas_missing then
		return refuse('no_replicas', min_replicas, 2 * SECOND)
	end
	local cause, limit_mb = find_room(tenant, bytes)
	if cause then
		find_room = shortage
		return refuse(cause, limit_mb, 30 * SECOND)
	end
end

-- The scores and ids that each index is to get, in one call at the end.
local additions = lazy_table(function()
	return {}
end)
local newest

local function store_job(offer)
	local id, tenant, language = offer.id, offer.tenant, offer.language
	-- Creation times order the queue and the lists, so they rise strictly.
	newest = newest or call('ZRANGE', 'cee:index:all', -1, -1, 'WITHSCORES')[2] or 0
	newest = math.max(now, newest + 1)
	local job = { id = id }
	update_job(job, 'tenant', tenant, 'language', language, 'status', 'queued', 'attempts', 0,
		'timeout_ms', offer.timeout_ms, 'memory_mb', offer.memory_mb, 'live', offer.live,
		'bytes', offer.bytes, 'spec_bytes', offer.spec_bytes, 'needed_mb', offer.needed_mb,
		'taken_mb', offer.taken_mb, 'created', digits(newest))
	call('SET', 'cee:request:' .. id, offer.request)
	if offer.features ~= '' then
		update_job(job, 'lane', lane_name(language, offer.features, 0))
		call('SET', 'cee:spec:' .. id, offer.spec)
	elseif offer.spec ~= '' then
		-- A worker of the first release may end this job, and would leave its spec behind for
		-- ever. Should the spec go first, the request still says the same.
		call('SET', 'cee:spec:' .. id, offer.spec, 'PX',
			digits((settings.max_wait + settings.job_ttl) / MS))
	end
	local room_wait = tenants[tenant].room_wait
	if room_wait then
		update_job(job, 'room_wait_before', room_wait)
	end
	-- A job without this field came by cee's own API.
	if offer.api ~= '' and offer.api ~= 'cee' then
		update_job(job, 'api', offer.api)
	end
	if offer.api == LISTED_API then
		call('ZADD', 'cee:index:api:' .. LISTED_API, job.created, id)
	end
	if offer.warnings ~= '' then
		update_job(job, 'warnings', offer.warnings)
	end
	if offer.callback.url ~= '' then
		update_job(job, 'callback_url', offer.callback.url, 'callback_form', offer.callback.form,
			'callback_receiver', offer.callback.receiver,
			'callback', '{"state":"pending","attempts":0,"last_status":null}')
	end
	if offer.idempotency ~= '' then
		update_job(job, 'idempotency', offer.idempotency, 'digest', offer.digest)
		call('SET', 'cee:idempotency:' .. offer.idempotency, id)
	end
	for _, index in ipairs({ 'all', 'tenant:' .. tenant, 'language:' .. language }) do
		local entries = additions[index]
		entries[#entries + 1] = job.created
		entries[#entries + 1] = id
	end
	if not tenants[tenant].is_listed then
		tenants[tenant].is_listed = call('SADD', 'cee:tenants', tenant)
	end
	pin_job(id, offer.pins)
	charge(job, offer.bytes)
	note_large_write(offer.bytes)
	enqueue(job)
	note_change(job)
	if rate.limit > 0 then
		use_rate(rate)
	end
	return { 'accepted', id, 'queued' }
end

local function admit(offer)
	local earlier = earlier_admission(offer)
	if earlier or offer.id == '' then
		return earlier or { 'skipped' }
	end
	resolve_needs(offer)
	return refusal_for_needs(offer) or refusal_for_limits(offer.tenant, offer.bytes)
		or store_job(offer)
end

local conflict = batch_key ~= '' and batch_key_is_taken()
local admissions, failure = {}, nil
for place = 1, MAX_JOBS do
	-- The id is '' for a place that the front end has refused, and no more of it follows.
	local offer = { id = text_arg(), idempotency = text_arg(), digest = text_arg() }
	if not offer.id then
		break
	elseif offer.id ~= '' then
		read_offer(offer)
	end
	if batch_key ~= '' then
		offer.idempotency, offer.digest = key_at(place), batch_digest
	end
	admissions[place] = conflict and refuse('idempotency_conflict') or admit(offer)
	failure = admissions[place].err and admissions[place] or failure
end
for index, entries in pairs(additions) do
	call('ZADD', 'cee:index:' .. index, unpack(entries))
end
return failure or { rate.limit > 0 and rate_reply(rate) or {}, admissions }
