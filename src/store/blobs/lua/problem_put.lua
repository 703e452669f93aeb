-- Stores a problem. Gives 'created' or 'replaced' and the version; or 'missing_blobs', 0 and the
-- digests; or another refusal and its limit.

-- About what Redis needs for a version's keys.
local OVERHEAD_BYTES = 1024

local tenant, name, document, max_problems = text_arg(), text_arg(), text_arg(), number_arg()
local pins = { tenant = tenant, store = text_arg(), digests = text_arg() }
local tests = number_arg() or 0
local bytes = #document + #pins.digests + OVERHEAD_BYTES

local problems = 'cee:problems:' .. tenant
local old_version = call('HGET', problems, name)
local old_key = old_version and problem_key(tenant, name, old_version)
local old = old_key and read_hash(old_key) or {}
local missing = missing_blobs(pins)
if #missing > 0 then
	return { 'missing_blobs', 0, missing }
elseif old.document == document and old.digests == pins.digests and old.store == pins.store then
	-- Also a write for WAIT, which covers only what came before this connection's last one.
	call('HSET', old_key, 'updated', digits(now))
	return { 'replaced', old_version }
elseif not old_version and call('HLEN', problems) >= max_problems then
	return refuse_storage('too_many_problems', max_problems)
end
local cause, limit_mb = make_room(tenant, bytes - (old.size or 0))
if cause then
	return refuse_storage(cause, limit_mb)
end

local blob_bytes = 0
for digest in each_digest(pins.digests) do
	blob_bytes = blob_bytes + number_at(blob_key(pins.store, blob_name(tenant, digest)), 'size')
end

-- A name never gets the same version twice, even after it was deleted: a job that was made from the
-- earlier one would pin the wrong blobs.
local version = (old_version or number_at('cee:deleted_versions', tenant)) + 1
call('HSET', problem_key(tenant, name, version), 'format', BLOBS_FORMAT, 'tenant', tenant,
	'document', document, 'size', #document, 'store', pins.store, 'digests', pins.digests,
	'bytes', bytes, 'pins', 1, 'updated', digits(now), 'tests', tests,
	'blob_bytes', digits(blob_bytes))
call('HSET', problems, name, version)
call('SADD', 'cee:tenants', tenant)
pin_blobs(pins)
charge_tenant(tenant, bytes)
note_large_write(bytes)
if old.tenant then
	retire_version(tenant, old_key)
end
return { old_version and 'replaced' or 'created', version }
