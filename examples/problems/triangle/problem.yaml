problem_format_version: 2025-09
name: Triangle
uuid: 22c573d3-ef1f-475c-a31c-337bf85c5613
type: scoring
limits:
  time_limit: 1
  memory: 256
