-- Gives how many jobs an API with an index has, and one page of their ids, newest first.

local index, offset, count = 'cee:index:api:' .. text_arg(), number_arg(), number_arg()
local ids = call('ZREVRANGE', index, digits(offset), digits(offset + count - 1))
return { call('ZCARD', index), ids }
