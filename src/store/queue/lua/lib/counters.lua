-- Metrics, the dashboard's series and usage.

local HISTOGRAMS = {
	execution = { 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10 },
	wait = { 0.001, 0.005, 0.025, 0.1, 0.5, 1, 5, 15, 60, 300, 1800 },
	total = { 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800 },
}
-- In seconds. By enum stats_range.
local RANGES = { { step = 30, span = 3600 }, { step = 900, span = 86400 } }
-- USAGE_MAX_DAYS
local USAGE_DAYS = 400

local function count(name, amount)
	call('HINCRBY', 'cee:metrics', name, amount or 1)
end

local function observe(name, duration)
	local bound = '+Inf'
	for _, seconds in ipairs(HISTOGRAMS[name]) do
		if duration <= seconds * SECOND then
			bound = seconds
			break
		end
	end
	count(name .. ':' .. bound)
	count(name .. ':sum', digits(math.max(duration, 0)))
end

local function current_step(range)
	return math.floor(now / SECOND / range.step) * range.step
end

-- The whole cluster's scope is '', and a tenant's is its name.
local function stats_key(range, time, scope)
	return 'cee:stats:' .. range.step .. ':' .. digits(time) .. ':' .. scope
end

local function usage_key(day, tenant)
	return 'cee:usage:' .. day .. ':' .. tenant
end

local function count_in(key, field, lifetime_seconds, amount)
	amount = amount or 1
	if call('HINCRBY', key, field, amount) == tonumber(amount) then
		call('EXPIRE', key, lifetime_seconds)
	end
end

-- Rounds to a scale whose steps are 10% apart, which keeps the number of fields small.
local function rounded_ms(duration)
	local exponent = math.floor(math.log(math.max(duration / MS, 1)) / math.log(1.1) + 0.5)
	return digits(1.1 ^ exponent + 0.5)
end

local function count_cpu(tenant, cpu_ns)
	count('tenant_cpu:' .. tenant, digits(cpu_ns / 1000))
	count_in(usage_key(today, tenant), 'cpu_ns', USAGE_DAYS * 86400, cpu_ns)
end

local function count_ending(job)
	local duration = now - job.created
	count('jobs:' .. job.verdict .. ':' .. job.language)
	count('tenant_jobs:' .. job.verdict .. ':' .. job.tenant)
	count('api_jobs:' .. job.verdict .. ':' .. (job.api or 'cee'))
	observe('total', duration)
	count_in(usage_key(today, job.tenant), job.verdict, USAGE_DAYS * 86400)
	count_cpu(job.tenant, job.cpu_ns)

	local field = job.verdict .. ':' .. rounded_ms(duration)
	for _, range in ipairs(RANGES) do
		local time = current_step(range)
		count_in(stats_key(range, time, ''), field, range.span + range.step)
		count_in(stats_key(range, time, job.tenant), field, range.span + range.step)
	end
end
