allow_when_full()
return claim(slot_args())
