-- Notes whether an object was found sound, or else lost or corrupt. A damaged one is kept until an
-- upload replaces it, since the fault may have been the reader's.

local store = text_arg()
local key = blob_key(store, blob_name(text_arg(), text_arg()))
local object, is_sound = text_arg(), number_arg() == 1
if call('HGET', key, 'object') ~= object then
	return 0
end
allow_when_full()
if is_sound then
	call('HDEL', key, 'damaged')
elseif call('HSETNX', key, 'damaged', 1) == 1 then
	count('blobs_damaged')
end
return 1
