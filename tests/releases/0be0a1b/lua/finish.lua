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
	drop_lease(job)
	observe('execution', now - job.started)
	end_job(job, ending)
end
-- A lease that is `mine` but not held was ended by this very call, whose answer got lost.
return { mine and 'held' or 'lost', wants_next and claim(slot) or nil }
