-- Gives the present figures, and each step's time and counts, oldest first.

local scope, range = text_arg(), RANGES[number_arg() + 1]
local last = current_step(range)
local steps = {}
for time = last - range.span + range.step, last, range.step do
	steps[#steps + 1] = { time, call('HGETALL', stats_key(range, time, scope)) }
end
local whole = scope == ''
return {
	'now', math.floor(now / SECOND), 'step_seconds', range.step,
	'queue_depth', whole and call('LLEN', 'cee:job_queue') or number_at('cee:queued', scope),
	'running', whole and call('ZCARD', 'cee:leases') or number_at('cee:running', scope),
	'dead_letters', call('ZCARD', 'cee:index:dead'), 'steps', steps,
	'oldest_dead_letter', call('ZRANGE', 'cee:index:dead', 0, 0, 'WITHSCORES')[2] or 0,
}
