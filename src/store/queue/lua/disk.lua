-- Gives whether Redis's disk is too full for any job to be accepted.

return disk_room(1) < 0 and 1 or 0
