-- Takes a dead letter off the list. Gives 0 if there is no such letter.

local id = text_arg()
call('ZREM', 'cee:index:dead', id)
if call('HDEL', 'cee:job:' .. id, 'dead') == 0 then
	return 0
end
unpin_job(id)
return 1
