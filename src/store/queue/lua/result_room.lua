-- Gives whether the result that finish.lua had no room for is worth sending again.

allow_when_full()
local job, held = leased_job()
if not (held and job.result_waits_since) then
	return 1
end
local written, growth = result_cost(job, tonumber(job.result_bytes), tonumber(job.brief_bytes))
return place_for_result(job.tenant, written, growth) and 1 or 0
