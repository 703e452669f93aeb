-- Decides on an upload, and sets its room aside. Gives 'admitted', 'held', or a refusal and its
-- limit in MB.

local store, tenant, digest, size = text_arg(), text_arg(), text_arg(), number_arg()
-- '' only asks, and sets nothing aside.
local object = text_arg()
local max_store_mb = number_arg()
-- Of a folder's disk, in bytes. Nil for S3.
local disk_free, disk_reserve = number_arg(), number_arg()
local shares_disk_with_redis = number_arg() == 1

-- Blobs stop short of the point where Redis would refuse jobs: see disk_room().
local function disk_spare()
	local for_jobs = shares_disk_with_redis and stored_bytes() + disk_reserve or 0
	return disk_free - disk_reserve - for_jobs
end

-- A damaged blob's room goes to the upload that mends it.
local function refusal(replaced)
	local cost = blob_cost(size)
	local growth = cost - (replaced and blob_cost(replaced.size) or 0)
	local held = number_at(store_key(store, 'holders'), tenant)
	local quota_mb = number_at('cee:tenant:' .. tenant, 'max_blob_store_mb')
	local free = max_store_mb * MIB - number_at(store_key(store, 'totals'), 'bytes')
	if quota_mb > 0 and held + growth > quota_mb * MIB then
		return 'quota_blobs', quota_mb
	elseif not within_share(tenant, held + growth, free - growth) then
		return 'blob_store_full', max_store_mb
	elseif disk_free and not within_share(tenant, held + growth, disk_spare() - cost) then
		return 'blob_disk_full', math.floor(disk_reserve / MIB)
	end
	return make_room(tenant, ENTRY_BYTES)
end

local name = blob_name(tenant, digest)
local blob = read_hash(blob_key(store, name))
blob = blob and blob.object and blob
if blob and not blob.damaged then
	note_use(store, name)
	return { 'held' }
end
drop_abandoned_uploads(store)
local cause, limit_mb = refusal(blob)
if cause then
	return refuse_storage(cause, limit_mb)
elseif object ~= '' then
	call('ZADD', store_key(store, 'uploads'), digits(now + UPLOAD_LIFETIME), object)
	call('HSET', store_key(store, 'upload_sizes'), object, digits(size) .. ':' .. tenant)
	call('ZADD', 'cee:blob_stores', 'NX', 0, store)
	call('SADD', 'cee:tenants', tenant)
	count_blob(store, tenant, size, 1)
end
return { 'admitted' }
