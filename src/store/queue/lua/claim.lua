-- Gives a slot its next job, or else the lists to wait on: see claim() in lib/claiming.lua.

allow_when_full()
return claim(slot_args())
