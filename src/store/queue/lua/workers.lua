-- Gives the live workers, each worker's announcement, and the largest worker's MB by language.

return { live_workers(), call('HVALS', 'cee:announcements'), call('HGETALL', 'cee:largest_worker') }
