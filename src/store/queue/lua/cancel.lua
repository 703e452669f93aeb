-- Gives whether the job had yet to end, and its record.

local job = visible_job(text_arg(), text_arg())
if not job then
	return nil
end
allow_when_full()
local open = not job.finished
if job.status == 'queued' then
	dequeue(job)
	end_without_run(job, 'cancelled', 'cancelled')
elseif job.status == 'running' then
	update_job(job, 'cancel', 1)
	call('PUBLISH', 'cee:cancels', job.id)
	if is_interactive(lane_of(job)) then
		wake_interactive_slot(job)
	end
end
return { open and 1 or 0, record_reply(job.id, read_result(job.id)) }
