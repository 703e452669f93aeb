-- Pins keep a blob from being deleted or collected.
--
-- A job pins the blobs that it names, and the version of its problem. A version pins its own blobs,
-- and is itself pinned for as long as it is the current one. `pins` in these functions is a table
-- with a `tenant`, a `store` and `digests`, which are joined with nothing between.

local DIGEST_LENGTH = 64
-- Of the hashes of a blob, a problem's version, a job's pins and what has moved. Also in blobs.h.
local BLOBS_FORMAT = 1

local function each_digest(digests)
	local from = 1 - DIGEST_LENGTH
	return function()
		from = from + DIGEST_LENGTH
		return from <= #digests and digests:sub(from, from + DIGEST_LENGTH - 1) or nil
	end
end

-- A blob's name within its store. It has the tenant in it, so tenants never share a blob.
local function blob_name(tenant, digest)
	return digest .. ':' .. tenant
end

local function blob_key(store, name)
	return 'cee:blob:' .. store .. ':' .. name
end

local function store_key(store, part)
	return 'cee:blobs:' .. store .. ':' .. part
end

local function problem_key(tenant, name, version)
	return 'cee:problem:' .. name .. ':' .. version .. ':' .. tenant
end

-- A damaged blob counts as missing, so that its owner uploads it again.
local function missing_blobs(pins)
	local missing = {}
	for digest in each_digest(pins.digests) do
		local object, damaged = unpack(call('HMGET',
			blob_key(pins.store, blob_name(pins.tenant, digest)), 'object', 'damaged'))
		if not object or damaged then
			missing[#missing + 1] = digest
		end
	end
	return missing
end

-- The list `unused` has the blobs without a pin, by their last use. Only those can expire.
local function pin_blobs(pins)
	for digest in each_digest(pins.digests) do
		local name = blob_name(pins.tenant, digest)
		if call('HINCRBY', blob_key(pins.store, name), 'pins', 1) == 1 then
			call('ZREM', store_key(pins.store, 'unused'), name)
		end
	end
end

local function unpin_blobs(pins)
	for digest in each_digest(pins.digests) do
		local name = blob_name(pins.tenant, digest)
		if call('HINCRBY', blob_key(pins.store, name), 'pins', -1) == 0 then
			call('ZADD', store_key(pins.store, 'unused'), digits(now), name)
		end
	end
end

local function unpin_version(key)
	if call('HINCRBY', key, 'pins', -1) > 0 then
		return
	end
	local version = read_hash(key)
	call('DEL', key)
	if version.tenant then
		unpin_blobs(version)
		charge_tenant(version.tenant, -version.bytes)
	end
end

-- Here `pins` also has `problem`: the key of a version, or ''.
local function pin_job(id, pins)
	if pins.digests == '' and pins.problem == '' then
		return
	end
	call('HSET', 'cee:pins:' .. id, 'format', BLOBS_FORMAT, 'tenant', pins.tenant,
		'store', pins.store, 'digests', pins.digests, 'problem', pins.problem)
	pin_blobs(pins)
	if pins.problem ~= '' then
		call('HINCRBY', pins.problem, 'pins', 1)
	end
end

-- It does no harm to call this twice, or after the job's record has gone.
local function unpin_job(id)
	local pins = read_hash('cee:pins:' .. id)
	if pins then
		call('DEL', 'cee:pins:' .. id)
		unpin_blobs(pins)
		if pins.problem ~= '' then
			unpin_version(pins.problem)
		end
	end
end

-- Counts a job's verdict for the version of the problem that it pins, if any.
local function count_for_problem(id, verdict)
	local version = call('HGET', 'cee:pins:' .. id, 'problem')
	if version and version ~= '' then
		call('HINCRBY', version, 'verdict:' .. verdict, 1)
	end
end
