-- Who may take more of the queue, of MAX_STORED_MB and of Redis's disk.
--
-- A result's size is not known when its job starts, so it may not fit. It is then stored in a
-- margin above MAX_STORED_MB, and noted in cee:excess. That is held against its own tenant alone,
-- who starts no jobs while it is large. While the margin is full, results wait in their slots.

-- A tenant may hold this many times what is still free. So one tenant can have 95%, the one who
-- holds most is refused first, and something is always left for one who holds nothing.
local HELD_PER_FREE = 19
-- A little more than a result that returns the most that a job may of files.
local MARGIN_PER_SLOT_BYTES = 12 * MIB
-- Small results may go a little way into the margin, so that a full store's queue still drains.
local STOPPING_EXCESS_BYTES = 4 * MIB
-- No result goes into the last of the disk, which Redis needs for its bookkeeping.
local DISK_FLOOR_BYTES = 8 * MIB
-- No figure for the disk's free space is older than this.
local DISK_SAMPLE_AGE = 4 * SECOND
local DROPS_AT_ONCE = 200
local HOLDERS_AT_ONCE = 16

-- With no tenant but the operator's, nothing need be left for others.
local function is_only_tenant(tenant)
	return tenant == 'default' and call('SCARD', 'cee:tenants') <= 1
end

local function within_share(tenant, held, free)
	return free >= 0 and (held <= HELD_PER_FREE * free or is_only_tenant(tenant))
end

-- The free bytes and the reserve of Redis's disk, as this host or another sees them. Nil if none
-- does.
local function disk_space()
	if settings.disk_free then
		return settings.disk_free, settings.disk_reserve
	end
	local free, reserve = unpack(call('HMGET', 'cee:disk', 'free', 'reserve'))
	return tonumber(free), tonumber(reserve)
end

local function share_disk_space()
	if settings.disk_free then
		call('HSET', 'cee:disk', 'free', digits(settings.disk_free), 'reserve',
			digits(settings.disk_reserve))
		call('PEXPIRE', 'cee:disk', DISK_SAMPLE_AGE / MS)
	end
end

-- How much more may be stored, with `part` of the reserve kept. To rewrite its append-only file,
-- Redis writes a second copy of all that it holds, so each new byte takes two.
local function disk_room(part)
	local free, reserve = disk_space()
	return free and (free - part * reserve - stored_bytes()) / 2 or math.huge
end

local function total_excess()
	return sum_of_values('cee:excess')
end

-- Nil if the tenant may store `bytes` more. Else the cause of the refusal, and its limit in MB.
local function shortage(tenant, bytes)
	local held, quota_mb = held_bytes(tenant), number_at('cee:tenant:' .. tenant, 'max_stored_mb')
	if quota_mb > 0 and held + bytes > quota_mb * MIB then
		return 'quota_stored', quota_mb
	end
	local free = settings.max_stored - stored_bytes() - bytes
	if not within_share(tenant, held, free) and not within_share(tenant, held,
		free + total_excess() - number_at('cee:excess', tenant)) then
		return 'storage_full', settings.max_stored / MIB
	elseif not within_share(tenant, held, disk_room(1) - bytes) then
		return 'disk_full', select(2, disk_space()) / MIB
	end
end

-- The lists from which a tenant may make room: the first release's, which names no tenants, those
-- of the tenants who hold more than it does, and its own. For a quota, only its own helps.
local function bulky_lists(tenant, cause)
	local lists = {}
	if cause == 'storage_full' then
		lists[1] = 'cee:bulky'
		for _, holder in ipairs(call('ZREVRANGEBYSCORE', 'cee:holders', '+inf',
			'(' .. digits(held_bytes(tenant)), 'LIMIT', 0, HOLDERS_AT_ONCE)) do
			lists[#lists + 1] = 'cee:bulky:' .. holder
		end
	end
	lists[#lists + 1] = 'cee:bulky:' .. tenant
	return lists
end

-- False if no job on those lists is old enough.
local function drop_oldest_bulk(lists)
	for _, list in ipairs(lists) do
		local id = due_members(list, now, 1)[1]
		if id then
			call('ZREM', list, id)
			local job = read_job(id)
			if job then
				drop_bulk(job)
			end
			return true
		end
	end
	return false
end

-- As shortage(), after dropping what may go. Nothing is dropped for the disk, which something else
-- may have filled.
local function make_room(tenant, bytes)
	if not shortage(tenant, bytes) then
		return nil
	end
	refund_expired(DROPS_AT_ONCE)
	for _ = 1, DROPS_AT_ONCE do
		local cause, limit_mb = shortage(tenant, bytes)
		if not cause or cause == 'disk_full'
			or not drop_oldest_bulk(bulky_lists(tenant, cause)) then
			return cause, limit_mb
		end
	end
	return shortage(tenant, bytes)
end

local function margin_bytes()
	local slots = 0
	for _, instance in ipairs(live_instances()) do
		local key = 'cee:worker:' .. instance
		slots = slots + number_at(key, 'slots') + number_at(key, 'spare_slots')
	end
	return math.max(slots, 1) * MARGIN_PER_SLOT_BYTES
end

-- Slots that end together have all seen the disk as it was before any of them wrote. So large
-- results are counted for a while, under a key for each period.
local function recent_writes_key(periods_ago)
	return 'cee:disk:written:' .. digits(math.floor(now / DISK_SAMPLE_AGE) - periods_ago)
end

local function note_large_write(bytes)
	if bytes > BULKY_BYTES and disk_space() then
		call('INCRBY', recent_writes_key(0), digits(bytes))
		call('PEXPIRE', recent_writes_key(0), 2 * DISK_SAMPLE_AGE / MS)
	end
end

local function disk_takes(bytes)
	local free = bytes > BULKY_BYTES and disk_space()
	if not free then
		return true
	end
	for _, written in ipairs(call('MGET', recent_writes_key(0), recent_writes_key(1))) do
		free = free - (written or 0)
	end
	-- It may set off a rewrite of the append-only file.
	return bytes <= free - DISK_FLOOR_BYTES - stored_bytes()
end

-- Where a result goes that takes `written` bytes, and makes its job `growth` larger: 'room',
-- 'margin', or nil if it must wait.
local function place_for_result(tenant, written, growth)
	if not disk_takes(written) then
		return nil
	elseif growth <= 0 or not make_room(tenant, growth) then
		return 'room'
	end
	return total_excess() < margin_bytes() and 'margin' or nil
end

-- Half of the disk's reserve is for the jobs that were accepted before it ran short.
local function disk_stops_jobs()
	return disk_room(0.5) < 0
end

local function excess_stops_jobs(tenant)
	return number_at('cee:excess', tenant) > STOPPING_EXCESS_BYTES
end

-- cee:room_wait has a clock for each tenant, which runs while its jobs may not start for want of
-- room. A job notes the clock when it is accepted, and what is added after that is not its wait.
local function waited(job)
	local for_room = number_at('cee:room_wait', job.tenant) - (job.room_wait_before or 0)
	return now - job.created - math.max(for_room, 0)
end
