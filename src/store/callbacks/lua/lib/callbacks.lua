-- Callbacks that are pending, of jobs that have ended. cee:callbacks orders them by that end. Three
-- more sorted sets order them by when they are due: the tenants, each tenant's receivers, and each
-- receiver's jobs. So a sender passes over a busy one in one step, however much waits for it.
--
-- A job's `callback` is what its record shows, as JSON.

local function due_receivers_key(tenant)
	return 'cee:callbacks:receivers:' .. tenant
end

local function due_jobs_key(tenant, receiver)
	return 'cee:callbacks:jobs:' .. receiver .. ':' .. tenant
end

-- It says enough to remove a callback whose record has gone.
local function callback_entry(id, tenant, receiver)
	return cjson.encode({ id, tenant, receiver })
end

local function list_by_first_due(list, name, key)
	local due = call('ZRANGE', key, 0, 0, 'WITHSCORES')[2]
	if due then
		call('ZADD', list, due, name)
	else
		call('ZREM', list, name)
	end
end

-- With no time, the callback is due no more.
local function set_callback_due(id, tenant, receiver, time)
	local jobs = due_jobs_key(tenant, receiver)
	if time then
		call('ZADD', jobs, digits(time), id)
	else
		call('ZREM', jobs, id)
	end
	list_by_first_due(due_receivers_key(tenant), receiver, jobs)
	list_by_first_due('cee:callbacks:tenants', tenant, due_receivers_key(tenant))
end

-- For a job whose record has a lifetime already, which a pending callback makes longer.
local function renew_lifetime(job)
	if call('ZSCORE', 'cee:expiry', expiry_entry(job)) then
		let_expire(job)
	end
end

local function queue_callback(job)
	update_job(job, 'callback_queued', 1)
	call('ZADD', 'cee:callbacks', job.finished,
		callback_entry(job.id, job.tenant, job.callback_receiver))
	set_callback_due(job.id, job.tenant, job.callback_receiver, now)
	call('PUBLISH', 'cee:callbacks', job.id)
end
