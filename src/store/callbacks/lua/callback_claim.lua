-- Gives a sender the callbacks that are due, and for which it has room. Each is due again once its
-- lease is over, so one that a sender took with it when it died is sent by another.
--
-- Room is counted in units, which stand for both connections and memory: a callback takes one for
-- each UNIT_BYTES of its result. A tenant gets more only while it has fewer than are still free,
-- and so does a receiver among its tenant's. So those that hang always leave some for the others.

local UNIT_BYTES = 262144
local SENDER_UNITS = 256
-- For one tenant's callbacks to one receiver, and for all tenants' together.
local RECEIVER_UNITS, SHARED_RECEIVER_UNITS = 32, 64
-- The sender asks again at once, so this only makes receivers take turns.
local PER_RECEIVER_AT_ONCE = 4

local lease = number_arg() * MS + settings.lease
-- What the sender has under way follows, as a tenant, a receiver and units for each.
local held = other_args()

local free, by_tenant, by_receiver, by_both = SENDER_UNITS, {}, {}, {}
local claims = {}

local function take_room(tenant, receiver, units)
	local both = due_jobs_key(tenant, receiver)
	free = free - units
	by_tenant[tenant] = (by_tenant[tenant] or 0) + units
	by_receiver[receiver] = (by_receiver[receiver] or 0) + units
	by_both[both] = (by_both[both] or 0) + units
end

local function tenant_room(tenant)
	return free - (by_tenant[tenant] or 0)
end

local function has_room(tenant, receiver)
	local taken_units = by_both[due_jobs_key(tenant, receiver)] or 0
	return taken_units < math.min(RECEIVER_UNITS, tenant_room(tenant))
		and (by_receiver[receiver] or 0) < SHARED_RECEIVER_UNITS
end

-- '' stands for CALLBACK_SECRET, which only the sender knows.
local function secrets_of(tenant)
	return { call('GET', 'cee:secret:' .. tenant) or '', call('GET', 'cee:old_secret:' .. tenant) }
end

local function claim_callback(job)
	local progress = cjson.decode(job.callback)
	progress.attempts = progress.attempts + 1
	update_job(job, 'callback', cjson.encode(progress))
	-- The lease grows, in case it is this very callback that its senders die of.
	set_callback_due(job.id, job.tenant, job.callback_receiver, now + lease * progress.attempts)
	local units = math.min(math.floor(value_length(result_key(job.id)) / UNIT_BYTES) + 1,
		RECEIVER_UNITS)
	take_room(job.tenant, job.callback_receiver, units)
	claims[#claims + 1] = { job.id, job.tenant, job.callback_receiver, job.callback_url,
		job.callback_form, progress.attempts, units, secrets_of(job.tenant) }
end

local function claim_for_receiver(tenant, receiver)
	for _, id in ipairs(due_members(due_jobs_key(tenant, receiver), now, PER_RECEIVER_AT_ONCE)) do
		if not has_room(tenant, receiver) then
			return
		end
		local job = read_job(id)
		if job then
			claim_callback(job)
		else
			remove_callback(id, tenant, receiver, 'abandoned')
		end
	end
end

allow_when_full()
for i = 1, #held, 3 do
	take_room(held[i], held[i + 1], tonumber(held[i + 2]))
end
for _, tenant in ipairs(due_members('cee:callbacks:tenants', now, 2 * SENDER_UNITS)) do
	if tenant_room(tenant) > 0 then
		for _, receiver in ipairs(due_members(due_receivers_key(tenant), now, SENDER_UNITS)) do
			claim_for_receiver(tenant, receiver)
		end
	end
end
return claims
