-- Takes a dead letter off the list. Gives 0 if there is no such letter.

local id = text_arg()
call('ZREM', 'cee:index:dead', id)
return call('HDEL', 'cee:job:' .. id, 'dead')
