-- Gives a job back. With a cause, the attempt counts.

allow_when_full()
local job, held = leased_job()
local cause = text_arg()
if held then
	take_back(job, cause ~= '' and cause or nil)
end
return 0
