-- Undoes an acceptance that too few replicas confirmed, unless the job has started, or was
-- promised to a client that repeated its idempotency key.

allow_when_full()
count('refusals:no_replicas')
local job = read_job(text_arg())
if not job or job.status ~= 'queued' or job.runs or job.repeated then
	return 0
end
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
return 1
