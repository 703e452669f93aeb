-- Puts a batch of what has expired or was abandoned in the trash. Gives whether there may be more,
-- and objects that the caller is to remove from its store and then to name in its next call.

local own_store, lifetime = text_arg(), number_arg() * SECOND
local removed = other_args()

-- These two give true if there may be more.
local function drop_unused_blobs(store)
	local expired = due_members(store_key(store, 'unused'), now - lifetime, BLOBS_AT_ONCE)
	for _, name in ipairs(expired) do
		drop_blob(store, name)
		count('blobs_expired')
	end
	return #expired == BLOBS_AT_ONCE
end

local function drop_data_of_expired_jobs(store)
	local expired = due_members(store_key(store, 'moved'), now, BLOBS_AT_ONCE)
	for _, entry in ipairs(expired) do
		local size, object = entry:match('^(%d+):(.*)')
		call('ZREM', store_key(store, 'moved'), entry)
		count_blob(store, NO_TENANT, size, -1)
		trash_object(store, object)
	end
	return #expired == BLOBS_AT_ONCE
end

allow_when_full()
local trash = store_key(own_store, 'trash')
if #removed > 0 then
	call('ZREM', trash, unpack(removed))
end
local more = false
-- Also the stores that the caller cannot see, so that one which is gone does not hold Redis's room.
for _, store in ipairs(call('ZRANGE', 'cee:blob_stores', 0, -1)) do
	more = drop_abandoned_uploads(store) or more
	more = drop_unused_blobs(store) or more
	more = drop_data_of_expired_jobs(store) or more
end
return { more and 1 or 0, due_members(trash, now, BLOBS_AT_ONCE) }
