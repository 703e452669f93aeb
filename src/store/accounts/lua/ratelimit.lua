-- Gives whether one more is granted, how many remain, and the seconds until one more is allowed.

local rate = open_rate(text_arg(), number_arg())
local granted = rate.used < rate.limit
if granted then
	use_rate(rate)
end
return { granted and 1 or 0, unpack(rate_reply(rate)) }
