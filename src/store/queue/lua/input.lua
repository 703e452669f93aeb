-- Adds to a job's live input. Gives what came of it, and how many bytes the input has.

local job = visible_job(text_arg(), text_arg())
if not job then
	return nil
end
-- The position of the first byte in the input, or -1 for its end.
local offset, closes, max_held = number_arg(), number_arg() == 1, number_arg()
local posted = tonumber(job.input_posted) or 0
local bytes = text_arg():sub(offset < 0 and 1 or math.max(posted - offset, 0) + 1)

if job.finished then
	return { 'ended', posted }
elseif not is_interactive(lane_of(job)) then
	return { 'not_open', posted }
elseif offset > posted then
	return { 'gap', posted }
elseif job.input_closed then
	-- Only the retry of a call that had its effect succeeds.
	return { offset >= 0 and bytes == '' and 'added' or 'closed', posted }
elseif held_input_bytes(job) + #bytes > max_held then
	return { 'full', posted }
elseif #bytes > 0 and make_room(job.tenant, #bytes) then
	return { 'no_room', posted }
end

if #bytes > 0 then
	call('APPEND', input_key(job), bytes)
	charge(job, #bytes)
end
update_job(job, 'input_posted', digits(posted + #bytes), 'input_at', digits(now))
if closes then
	update_job(job, 'input_closed', 1)
end
if job.status == 'running' then
	wake_interactive_slot(job)
end
return { 'added', posted + #bytes }
