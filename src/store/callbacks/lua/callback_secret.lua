-- Gives a tenant a new secret, or with '' takes its secret away. What signed until now goes on
-- signing too, for the overlap. Gives 0 for an unknown tenant.

local tenant, secret, overlap_seconds = text_arg(), text_arg(), number_arg()
if tenant ~= 'default' and call('SISMEMBER', 'cee:tenants', tenant) == 0 then
	return 0
end
local key, old_key = 'cee:secret:' .. tenant, 'cee:old_secret:' .. tenant
local old = call('GET', key) or ''
if overlap_seconds == 0 then
	call('DEL', old_key)
elseif old ~= secret then
	call('SET', old_key, old, 'EX', overlap_seconds)
end
if secret == '' then
	call('DEL', key)
else
	call('SET', key, secret)
end
return 1
