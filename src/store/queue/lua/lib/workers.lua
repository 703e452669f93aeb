-- The list of workers.

-- Makes each idle slot of one worker ask for work again.
local function wake_worker(instance, slots)
	local key = 'cee:wake:worker:' .. instance
	call('DEL', key)
	-- A quick slot may take a second wake-up before a slow one has its first.
	for _ = 1, 2 * slots do
		call('RPUSH', key, 1)
	end
	call('PEXPIRE', key, digits(settings.lease / MS))
	-- And the one idle interactive slot: see lib/claiming.lua.
	call('RPUSH', key .. '/interactive', 1)
	call('PEXPIRE', key .. '/interactive', digits(settings.lease / MS))
end

-- Gives each one's description, and its numbers of busy slots and of busy spare slots.
local function live_workers()
	local workers = {}
	for _, instance in ipairs(call('ZRANGEBYSCORE', 'cee:workers', digits(now), '+inf')) do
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
