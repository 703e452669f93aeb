-- Puts a note of the object in place of the key's value. Gives 0 if the object is in the trash
-- instead. The digest is '' if the object could not be written.

local store, object, key, digest = text_arg(), text_arg(), text_arg(), text_arg()

allow_when_full()
-- The answer to an earlier call was lost.
if is_moved(key) and call('HGET', key, 'object') == object then
	return 1
end
local job = read_job(key:match('[^:]*$'))
local expires = job and call('ZSCORE', 'cee:expiry', expiry_entry(job))
if digest == '' or not expires or call('TYPE', key).ok ~= 'string'
	or not call('ZSCORE', store_key(store, 'uploads'), object) then
	drop_upload(store, object)
	return 0
end
local size = take_upload(store, object)
call('DEL', key)
call('HSET', key, 'format', BLOBS_FORMAT, 'store', store, 'object', object, 'size', size,
	'digest', digest)
call('PEXPIREAT', key, digits(expires / MS))
call('ZADD', store_key(store, 'moved'), expires, size .. ':' .. object)
call('ZREM', 'cee:movable', key)
shrink_ended_job(job, tonumber(size), expires)
count('moved_bytes', size)
return 1
