-- Gives a job's request as it was sent, or its spec: the last argument is 'request' or 'spec'.

local job = visible_job(text_arg(), text_arg())
return job and call('GET', 'cee:' .. text_arg() .. ':' .. job.id)
