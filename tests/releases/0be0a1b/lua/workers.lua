return { live_workers(), call('HVALS', 'cee:announcements') }
