-- Gives a job back. With a cause, the attempt counts.

allow_when_full()
local job, held = leased_job()
local cause, cpu_ns = text_arg(), text_arg()
if held then
	note_attempt_cpu(job, cpu_ns)
	take_back(job, cause ~= '' and cause or nil)
end
return 0
