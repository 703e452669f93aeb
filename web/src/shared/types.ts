// The API's shapes, as openapi.json describes them.

export type Content = string | { base64: string };

export const VERDICTS = [
  "ok", "wrong_answer", "runtime_error", "compile_error",
  "timeout", "oom", "output_limit", "cancelled", "internal_error", "checker_error",
] as const;
export type Verdict = (typeof VERDICTS)[number];

export const STATUSES = ["queued", "running", "completed", "failed"] as const;
export type Status = (typeof STATUSES)[number];

export interface Language {
  id: string;
  name: string;
  family: string;
  version: string;
  aliases: string[];
  extensions: string[];
  filename: string;
  timeout_ms: number;
  memory_mb: number;
  max_timeout_ms: number;
  max_memory_mb: number;
  available: boolean;
}

export interface Test {
  name?: string;
  stdin?: Content;
  args?: string[];
  expected_stdout?: Content;
}

export interface Run {
  stdout: string;
  stderr: string;
  exit_code: number;
  signal?: string;
  time_used: number;
  cpu_time_used?: number;
  memory_used_bytes: number;
  /** The limit that the run went past. */
  limit?: "cpu" | "wall" | "memory" | "output" | "job";
  output_truncated: boolean;
}

export interface Difference {
  line: number;
  column: number;
  expected: string;
  actual: string;
  message: string;
}

/** What `output_files` matched. */
export interface ReturnedFiles {
  files?: Record<string, { base64: string }>;
  files_truncated?: boolean;
}

export interface TestResult extends Run, ReturnedFiles {
  name?: string;
  verdict: Verdict | "skipped";
  difference?: Difference;
  /** What the checker said. */
  message?: string;
  score?: number;
}

export interface Result extends Run, ReturnedFiles {
  id: string;
  verdict: Verdict;
  /** The cause of an internal error or a checker error. */
  error?: string;
  compile?: { stdout: string; stderr: string; exit_code: number; time_used: number };
  checker?: Run;
  tests?: TestResult[];
  score?: number;
  passed?: number;
  total?: number;
}

export interface Accepted {
  id: string;
  /** What the server ignored in the request, or lowered. */
  warnings?: string[];
}

export interface JobRecord {
  id: string;
  language: string;
  status: Status;
  timeout_ms: number;
  memory_limit_mb: number;
  created_at: string;
  started_at?: string;
  finished_at?: string;
  result?: Result;
  error?: string;
  tenant?: string;
  api?: string;
  attempts?: number;
  worker_id?: string;
  warnings?: string[];
}

export interface Worker {
  id: string;
  backend: string;
  runtime?: string;
  slots: number;
  busy: number;
  languages: string[];
  withdrawn_languages?: Record<string, string>;
  ready: boolean;
  reason?: string;
}

export type Samples = (number | null)[];

export interface Stats {
  step_seconds: number;
  operator: boolean;
  playground?: boolean;
  queue_depth: number;
  running: number;
  slots?: { busy: number; total: number };
  dead_letters?: number;
  workers?: Worker[];
  series: {
    time: number[];
    queue_depth: Samples;
    finished: Samples;
    latency_p50_ms: Samples;
    latency_p95_ms: Samples;
    latency_p99_ms: Samples;
    verdicts: Partial<Record<Verdict, Samples>>;
  };
}

export interface UsageDay {
  date: string;
  jobs: number;
  cpu_seconds: number;
  verdicts: Partial<Record<Verdict, number>>;
}

export interface TenantUsage {
  tenant: string;
  quotas: Record<
    "max_queued" | "max_running" | "max_stored_mb" | "cpu_seconds_per_day" | "rate_limit_rpm",
    number
  >;
  queued: number;
  running: number;
  stored_bytes: number;
  days: UsageDay[];
}
