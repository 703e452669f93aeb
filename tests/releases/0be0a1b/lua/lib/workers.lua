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
end

-- Gives each one's description and number of busy slots.
local function live_workers()
	local workers = {}
	for _, instance in ipairs(call('ZRANGEBYSCORE', 'cee:workers', digits(now), '+inf')) do
		local description = call('HGET', 'cee:worker:' .. instance, 'description')
		if description then
			workers[#workers + 1] = { description, call('HLEN', 'cee:held:' .. instance) }
		end
	end
	return workers
end
