-- Picks a large request or result to move to the blob store, and sets room aside for it as for an
-- upload. Gives its key, '' if the caller should ask again, or nil if there is nothing to do.

local RETRY_AFTER = 60 * SECOND

local store, object = text_arg(), text_arg()
local room = room_args()

-- The operator has said that every host shares the store. A worker that does not shows otherwise.
local function every_worker_sees_store()
	for _, instance in ipairs(live_instances()) do
		local features = call('HGET', 'cee:worker:' .. instance, 'features')
		if not lists_feature(features or '', 'blobs=' .. store) then
			return false
		end
	end
	return true
end

-- What was moved takes at most half of the room that the tenants' blobs leave.
local function fits(cost)
	local free = math.min(store_free(store, room), disk_spare(store, room)) - cost
	return number_at(store_key(store, 'totals'), 'moved') + cost <= free
end

local key = due_members('cee:movable', now, 1)[1]
if not key or not every_worker_sees_store() then
	return nil
end
allow_when_full()
local job = read_job(key:match('[^:]*$'))
if job and key == 'cee:whole:' .. job.id then
	move_large_result(job)
end
if not job or call('TYPE', key).ok ~= 'string' then
	call('ZREM', 'cee:movable', key)
	return ''
end
local size = call('STRLEN', key)
if not fits(blob_cost(size)) then
	return nil
end
call('ZADD', 'cee:movable', digits(now + RETRY_AFTER), key)
add_upload(store, NO_TENANT, object, size)
return key
