-- Gives what is left of `room`, and the records of many jobs, with false for each that the viewer
-- cannot see. A result that does not fit in the room is left out, and a fourth element says so.

local viewer, room = text_arg(), number_arg()
local records = {}
for place, id in ipairs(other_args()) do
	local job = visible_job(id, viewer)
	local bytes = job and value_length(result_key(id))
	if not job then
		records[place] = false
	elseif bytes > room then
		records[place] = record_reply(id)
		records[place][4] = 1
	else
		records[place] = record_reply(id, read_result(id))
		room = room - bytes
	end
end
return { room, records }
