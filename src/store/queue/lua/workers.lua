return { live_workers(), call('HVALS', 'cee:announcements'), call('HGETALL', 'cee:largest_worker') }
