-- A job's live input. cee:input:ID holds what was posted and is not yet known to have been read. Of
-- the job's fields, `input_posted` counts all bytes, and `input_dropped` those no longer held.

local function input_key(job)
	return 'cee:input:' .. job.id
end

local function held_input_bytes(job)
	return (job.input_posted or 0) - (job.input_dropped or 0)
end

-- Lets go of the input before a position.
local function drop_input(job, position)
	local count = math.min(position - (job.input_dropped or 0), held_input_bytes(job))
	if count <= 0 then
		return
	end
	local rest = call('GETRANGE', input_key(job), count, -1)
	call('DEL', input_key(job))
	if rest ~= '' then
		call('SET', input_key(job), rest)
	end
	update_job(job, 'input_dropped', digits((job.input_dropped or 0) + count))
	charge(job, -count)
end

-- An interactive slot listens on a channel of its own, so that a key press wakes no other.
local function wake_interactive_slot(job)
	call('PUBLISH', 'cee:slot:' .. job.instance .. ':' .. job.slot, job.id)
end
