-- The list of workers. An `instance` names one run of a worker: see struct heartbeat.

-- A worker's interactive slots add this to its instance: INTERACTIVE_SUFFIX in leases.h.
local INTERACTIVE_SUFFIX = '/interactive'

local function live_instances()
	return call('ZRANGEBYSCORE', 'cee:workers', digits(now), '+inf')
end

-- `features` has commas between them, as in a heartbeat and in a lane's name.
local function lists_feature(features, feature)
	return (',' .. features .. ','):find(',' .. feature .. ',', 1, true)
end

local function worker_wake_key(instance)
	return 'cee:wake:worker:' .. instance
end

-- Makes each idle slot of one worker ask for work again.
local function wake_worker(instance, slots)
	local key = worker_wake_key(instance)
	call('DEL', key)
	-- A quick slot may take a second wake-up before a slow one has its first.
	for _ = 1, 2 * slots do
		call('RPUSH', key, 1)
	end
	call('PEXPIRE', key, digits(settings.lease / MS))
	-- Only one of a worker's interactive slots is idle at a time.
	local interactive_key = worker_wake_key(instance .. INTERACTIVE_SUFFIX)
	call('RPUSH', interactive_key, 1)
	call('PEXPIRE', interactive_key, digits(settings.lease / MS))
end

-- Gives each one's description, and its numbers of busy slots and of busy spare slots.
local function live_workers()
	local workers = {}
	for _, instance in ipairs(live_instances()) do
		local description, slots = unpack(call('HMGET', 'cee:worker:' .. instance, 'description',
			'slots'))
		if description then
			local held, busy = call('HKEYS', 'cee:held:' .. instance), 0
			for _, index in ipairs(held) do
				busy = busy + (tonumber(index) < tonumber(slots) and 1 or 0)
			end
			workers[#workers + 1] = { description, busy, #held - busy }
		end
	end
	return workers
end
