local job = visible_job(text_arg(), text_arg())
return job and record_reply(job.id, read_result(job.id))
