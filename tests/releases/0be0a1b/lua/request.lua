local job = visible_job(text_arg(), text_arg())
return job and call('GET', 'cee:request:' .. job.id)
