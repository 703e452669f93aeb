-- Takes ids and the versions that the history now has; a withdrawn job's is 0.

allow_when_full()
local written = other_args()
for i = 1, #written, 2 do
	local id, version = written[i], written[i + 1]
	local job = read_job(id)
	local progress = call('HGET', 'cee:outbox:progress', id)
	if progress then
		if cjson.decode(progress)[1] == version then
			call('HDEL', 'cee:outbox:progress', id)
			call('ZREM', 'cee:outbox:callbacks', id)
		end
	elseif not job then
		if version == '0' then
			call('ZREM', 'cee:outbox', id)
		end
	elseif job.version ~= version then
		update_job(job, 'saved', 1)
		call('ZADD', 'cee:outbox', 'XX', job.version, id)
	elseif call('ZREM', 'cee:outbox', id) == 1 then
		update_job(job, 'saved', 1)
		if job.finished then
			let_expire(job)
		end
	end
end
return 0
