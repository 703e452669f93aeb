-- The index of a blob store. Each upload writes an object with a name of its own, which is in one
-- place at a time: first among the `uploads`, then perhaps in a blob's entry or among the `moved`,
-- and last in the `trash`. Only an object in the trash is removed from the store, and none comes
-- back from there.

-- About what Redis needs for a blob's entry. It counts toward MAX_STORED_MB.
local ENTRY_BYTES = 512
local BLOCK_BYTES = 4096
-- An upload that is silent for this long has been abandoned.
local UPLOAD_LIFETIME = 300 * SECOND
-- So that most look-ups write nothing.
local USE_PRECISION = 3600 * SECOND
local BLOBS_AT_ONCE = 100
-- In place of the tenant, for a job's request or result that cee moves to the store.
local NO_TENANT = ''

-- What a blob counts for in its store: whole blocks, as on a disk.
local function blob_cost(size)
	return math.max(math.ceil(size / BLOCK_BYTES), 1) * BLOCK_BYTES
end

-- `sign` is 1 when an upload begins, and -1 when its object goes to the trash.
local function count_blob(store, tenant, size, sign)
	tally(store_key(store, 'totals'), 'bytes', sign * blob_cost(size))
	if tenant == NO_TENANT then
		tally(store_key(store, 'totals'), 'moved', sign * blob_cost(size))
		return
	end
	tally(store_key(store, 'holders'), tenant, sign * blob_cost(size))
	tally(store_key(store, 'totals'), 'count', sign)
	charge_tenant(tenant, sign * ENTRY_BYTES)
end

-- In the order of blobs_add_room_args().
local function room_args()
	local room = {}
	room.max_mb = number_arg()
	-- Of a folder's disk, in bytes. Nil for S3.
	room.disk_free = number_arg()
	room.disk_reserve = number_arg()
	room.shares_disk_with_redis = number_arg() == 1
	return room
end

local function store_free(store, room)
	return room.max_mb * MIB - number_at(store_key(store, 'totals'), 'bytes')
end

-- Blobs stop short of the point where Redis would refuse jobs: see disk_room(). Uploads that begin
-- together have all seen the disk as it was before any of them, so those under way count in full.
local function disk_spare(store, room)
	if not room.disk_free then
		return math.huge
	end
	local for_jobs = room.shares_disk_with_redis and stored_bytes() + room.disk_reserve or 0
	return room.disk_free - room.disk_reserve - for_jobs
		- number_at(store_key(store, 'totals'), 'uploading')
end

local function trash_object(store, object)
	call('ZADD', store_key(store, 'trash'), digits(now), object)
end

local function note_use(store, name)
	local used = call('ZSCORE', store_key(store, 'unused'), name)
	if used and now - used > USE_PRECISION then
		allow_when_full()
		call('ZADD', store_key(store, 'unused'), digits(now), name)
	end
end

-- Takes a blob without pins out of the index. Gives its object.
local function drop_blob(store, name)
	local blob = read_hash(blob_key(store, name))
	call('DEL', blob_key(store, name))
	call('ZREM', store_key(store, 'unused'), name)
	if blob and blob.object then
		count_blob(store, name:sub(DIGEST_LENGTH + 2), blob.size, -1)
		trash_object(store, blob.object)
		return blob.object
	end
end

local function add_upload(store, tenant, object, size)
	call('ZADD', store_key(store, 'uploads'), digits(now + UPLOAD_LIFETIME), object)
	call('HSET', store_key(store, 'upload_sizes'), object, digits(size) .. ':' .. tenant)
	tally(store_key(store, 'totals'), 'uploading', size)
	call('ZADD', 'cee:blob_stores', 'NX', 0, store)
	count_blob(store, tenant, size, 1)
end

-- Takes an upload off the list. Gives its size and tenant, or nil if it was not there.
local function take_upload(store, object)
	local upload = call('HGET', store_key(store, 'upload_sizes'), object)
	call('HDEL', store_key(store, 'upload_sizes'), object)
	call('ZREM', store_key(store, 'uploads'), object)
	if upload then
		local size, tenant = upload:match('^(%d+):(.*)')
		tally(store_key(store, 'totals'), 'uploading', 0 - size)
		return size, tenant
	end
end

local function drop_upload(store, object)
	local size, tenant = take_upload(store, object)
	if size then
		count_blob(store, tenant, size, -1)
	end
	trash_object(store, object)
end

-- True if there may be more.
local function drop_abandoned_uploads(store)
	local objects = due_members(store_key(store, 'uploads'), now, BLOBS_AT_ONCE)
	for _, object in ipairs(objects) do
		drop_upload(store, object)
	end
	return #objects == BLOBS_AT_ONCE
end

local function refuse_storage(cause, limit)
	count('refusals:' .. cause)
	return { cause, limit or 0 }
end

-- For a version that is no longer the current one. Jobs have specs of their own, and need only its
-- blobs.
local function retire_version(tenant, key)
	local freed = number_at(key, 'size')
	call('HDEL', key, 'document')
	call('HINCRBY', key, 'bytes', digits(-freed))
	charge_tenant(tenant, -freed)
	unpin_version(key)
end
