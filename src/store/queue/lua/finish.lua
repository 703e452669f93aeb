-- Ends a job with its slot's result. Gives the lease's state, and the slot's next claim.

allow_when_full()
local job, held, mine = leased_job()
local slot = slot_args()
local wants_next = number_arg() == 1
local ending = {}
for _, field in ipairs({ 'status', 'verdict', 'error', 'cpu_ns', 'brief', 'result' }) do
	ending[field] = text_arg()
end

if held then
	-- The canceller was told that the job had not ended, so it must end as cancelled.
	if job.cancel and ending.verdict ~= 'cancelled' then
		return { 'cancelled' }
	end
	ending.error = job.cancel_cause or ending.error
	local written, growth = result_cost(job, #ending.result, #ending.brief)
	local place = place_for_result(job.tenant, written, growth)
	if not place then
		note_attempt_cpu(job, ending.cpu_ns)
		update_job(job, 'result_waits_since', job.result_waits_since or digits(now),
			'result_bytes', #ending.result, 'brief_bytes', #ending.brief)
		return { 'no_room' }
	end
	drop_lease(job)
	observe('execution', now - job.started)
	end_job(job, ending)
	note_large_write(written)
	if place == 'margin' then
		tally('cee:excess', job.tenant, growth)
	end
end
-- A lease that is `mine` but not held was ended by this very call, whose answer got lost.
return { mine and 'held' or 'lost', wants_next and claim(slot) or nil }
