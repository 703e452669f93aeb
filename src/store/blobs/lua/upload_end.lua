-- Ends an upload. Gives 'stored' if its object is in the index. Otherwise the object is in the
-- trash, and this gives 'held' if another upload of the blob came first, else 'dropped'.

local store, tenant, digest, object = text_arg(), text_arg(), text_arg(), text_arg()
local is_whole = number_arg() == 1

allow_when_full()
local name = blob_name(tenant, digest)
local key = blob_key(store, name)
local blob = read_hash(key) or {}
-- The answer to an earlier call was lost.
if blob.object == object then
	return 'stored'
end
local is_held = blob.object and not blob.damaged
if is_held or not is_whole or not call('ZSCORE', store_key(store, 'uploads'), object) then
	drop_upload(store, object)
	return is_held and 'held' or 'dropped'
end
if blob.object then
	count_blob(store, tenant, blob.size, -1)
	trash_object(store, blob.object)
end
local size = take_upload(store, object)
call('HSET', key, 'format', BLOBS_FORMAT, 'object', object, 'size', size)
call('HDEL', key, 'damaged')
if number_at(key, 'pins') == 0 then
	call('ZADD', store_key(store, 'unused'), digits(now), name)
end
return 'stored'
