// Sends what is typed to a running job: in order, once, and through any break in the connection.
import { hasStatus, isPassing, jobPath, pause, request } from "../shared/api";
import { messageOf } from "../shared/problem";
import { toast } from "../shared/widgets";

const MAX_CALL_BYTES = 64 * 1024;
const RETRY_MS = 500;

export class InputSender {
  private unsent = new Blob();
  private sentBytes: number | undefined;
  private jobId: string | undefined;
  private busy = false;

  /** What was typed before the job had an id is sent now. `sentBytes` is unknown after a reload. */
  start(jobId: string, sentBytes?: number): void {
    this.jobId = jobId;
    this.sentBytes = sentBytes;
    void this.flush();
  }

  stop(): void {
    this.jobId = undefined;
  }

  send(text: string): void {
    this.unsent = new Blob([this.unsent, text]);
    void this.flush();
  }

  private async flush(): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    while (this.jobId && this.unsent.size) {
      // An empty call asks where the input ends.
      const body = this.unsent.slice(0, this.sentBytes === undefined ? 0 : MAX_CALL_BYTES);
      try {
        // The offset lets the server skip what it took from a call whose answer was lost.
        const path = `${jobPath(this.jobId)}/stdin?offset=${this.sentBytes ?? ""}`;
        const { headers } = await request(path, { method: "POST", body });
        this.sentBytes = Number(headers.get("Input-Length"));
        this.unsent = this.unsent.slice(body.size);
      } catch (error) {
        if (isPassing(error)) await pause(RETRY_MS);
        else this.giveUp(error);
      }
    }
    this.busy = false;
  }

  private giveUp(error: unknown): void {
    const hasEnded = hasStatus(error, 409);
    if (!hasEnded) toast(`What you type does not reach the program. ${messageOf(error)}`);
    this.stop();
  }
}
