-- Gives 'deleted' and the object, which is now in the trash; or 'in_use', or 'missing'.

local store = text_arg()
local name = blob_name(text_arg(), text_arg())
if call('HEXISTS', blob_key(store, name), 'object') == 0 then
	return { 'missing' }
elseif number_at(blob_key(store, name), 'pins') > 0 then
	return { 'in_use' }
end
return { 'deleted', drop_blob(store, name) }
