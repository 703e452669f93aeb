-- Undoes the acceptances that too few replicas confirmed, and gives how many it undid. A job stays
-- if it has started, or was promised to a client that repeated its idempotency key.

local function withdraw(job)
	dequeue(job)
	unindex(job.id, job.tenant, job.language, '')
	charge(job, -job.bytes)
	unpin_job(job.id)
	-- An entry without a record tells the history to delete the row.
	note_change(job)
	call('DEL', 'cee:job:' .. job.id, 'cee:request:' .. job.id, 'cee:spec:' .. job.id)
	if job.idempotency then
		call('DEL', 'cee:idempotency:' .. job.idempotency)
	end
end

allow_when_full()
local withdrawn = 0
for _, id in ipairs(other_args()) do
	count('refusals:no_replicas')
	local job = read_job(id)
	if job and job.status == 'queued' and not job.runs and not job.repeated then
		withdraw(job)
		withdrawn = withdrawn + 1
	end
end
return withdrawn
