-- Notes that an upload goes on. Gives 0 if it has been taken for abandoned.

local uploads, object = store_key(text_arg(), 'uploads'), text_arg()
if not call('ZSCORE', uploads, object) then
	return 0
end
allow_when_full()
call('ZADD', uploads, digits(now + UPLOAD_LIFETIME), object)
return 1
