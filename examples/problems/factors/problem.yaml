problem_format_version: 2025-09
name: Two factors
uuid: dfad29fd-f9ea-4f58-8f75-be9ac064802c
limits:
  memory: 256
  validation_memory: 256
