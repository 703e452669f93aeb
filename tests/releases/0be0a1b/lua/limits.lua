-- Makes a tenant known, and sets the limits that follow as names and values.

local tenant = text_arg()
local limits = other_args()
call('SADD', 'cee:tenants', tenant)
if #limits > 0 then
	call('HSET', 'cee:tenant:' .. tenant, unpack(limits))
end
return 0
