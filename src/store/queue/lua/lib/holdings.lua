-- What counts toward MAX_STORED_MB.
--
-- cee:stored is the total. cee:holders has each tenant's part of it, and cee:holdings:TENANT each
-- job's. What a host of the first release stored is in the total alone.

local function stored_bytes()
	return tonumber(call('GET', 'cee:stored')) or 0
end

local function held_bytes(tenant)
	return tonumber(call('ZSCORE', 'cee:holders', tenant)) or 0
end

local function change_held_bytes(tenant, change)
	if tonumber(call('ZINCRBY', 'cee:holders', digits(change), tenant)) <= 0 then
		call('ZREM', 'cee:holders', tenant)
	end
	-- See lib/room.lua.
	if change < 0 and call('HEXISTS', 'cee:excess', tenant) == 1 then
		tally('cee:excess', tenant, change)
	end
end

local function change_holding(id, tenant, bytes)
	change_held_bytes(tenant, tally('cee:holdings:' .. tenant, id, bytes))
end

-- Negative `bytes` are a refund.
local function charge(job, bytes)
	if bytes ~= 0 then
		call('INCRBY', 'cee:stored', digits(bytes))
		change_holding(job.id, job.tenant, bytes)
	end
end

-- For what belongs to no job: a stored problem, or a blob's entry in the index.
local function charge_tenant(tenant, bytes)
	if bytes ~= 0 then
		call('INCRBY', 'cee:stored', digits(bytes))
		change_held_bytes(tenant, bytes)
	end
end
