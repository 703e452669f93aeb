// The API's shapes, as openapi.json describes them.

export type Content = string | { base64: string } | { blob: string };

export const VERDICTS = [
  "ok", "wrong_answer", "runtime_error", "compile_error",
  "timeout", "oom", "output_limit", "cancelled", "internal_error", "checker_error",
] as const;
export type Verdict = (typeof VERDICTS)[number];

export type Status = "queued" | "running" | "completed" | "failed";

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
  limits?: { timeout_ms: number; cpu_time_ms?: number; memory_mb: number };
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
  /** It did not run, but has the result of an earlier test that is the same. */
  reused?: boolean;
}

export interface Group {
  name: string;
  verdict: Verdict | "skipped";
  score: number;
}

/** One unit test. */
export interface Case {
  name: string;
  suite: string;
  verdict: Verdict | "skipped";
  message: string;
  time_used: number;
}

export interface Result extends Run, ReturnedFiles {
  id: string;
  verdict: Verdict;
  /** The cause of an internal error or a checker error. */
  error?: string;
  compile?: { stdout: string; stderr: string; exit_code: number; time_used: number };
  checker?: Run;
  tests?: TestResult[];
  groups?: Group[];
  cases?: Case[];
  report_error?: string;
  score?: number;
  passed?: number;
  total?: number;
}

export interface Accepted {
  id: string;
  /** What the server ignored in the request, or lowered. */
  warnings?: string[];
}

export interface Callback {
  state: "pending" | "delivered" | "abandoned";
  attempts: number;
  last_status: number | null;
  last_error?: string;
}

export type VerdictCounts = Partial<Record<Verdict, number>>;

export interface StoredProblem {
  name: string;
  version: number;
  updated_at: string;
  size: number;
  test_count: number;
  verdicts: VerdictCounts;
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
  result_abridged?: boolean;
  callback?: Callback;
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
  memory_mb?: number;
  memory_taken_mb?: number;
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
  latency_ms?: { p50: number; p95: number; p99: number };
  storage?: Record<
    "stored_bytes" | "max_stored_bytes" | "blobs" | "blob_bytes" | "max_blob_bytes", number
  >;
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
  verdicts: VerdictCounts;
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

export interface Usage {
  tenants: TenantUsage[];
  default_rate_limit_rpm: number;
}
