problem_format_version: 2025-09
name: Search
uuid: 4855d2e5-41b1-4f94-87ee-001371809596
type: interactive
limits:
  time_limit: 1
  memory: 256
  validation_memory: 256
