-- Decides on an upload, and sets its room aside. Gives 'admitted', 'held', or a refusal and its
-- limit in MB.

local store, tenant, digest, size = text_arg(), text_arg(), text_arg(), number_arg()
-- '' only asks, and sets nothing aside.
local object = text_arg()
local room = room_args()

-- A damaged blob's room goes to the upload that mends it.
local function refusal(replaced)
	local cost = blob_cost(size)
	local growth = cost - (replaced and blob_cost(replaced.size) or 0)
	local held = number_at(store_key(store, 'holders'), tenant)
	local quota_mb = number_at('cee:tenant:' .. tenant, 'max_blob_store_mb')
	if quota_mb > 0 and held + growth > quota_mb * MIB then
		return 'quota_blobs', quota_mb
	elseif not within_share(tenant, held + growth, store_free(store, room) - growth) then
		return 'blob_store_full', room.max_mb
	elseif not within_share(tenant, held + growth, disk_spare(store, room) - cost) then
		return 'blob_disk_full', math.floor(room.disk_reserve / MIB)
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
	call('SADD', 'cee:tenants', tenant)
	add_upload(store, tenant, object, size)
end
return { 'admitted' }
