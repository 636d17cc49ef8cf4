import { ApiError, UnreachableError } from "./errors.js";

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 2000;

/** Settles as `promise` does, or with nothing once one of the signals aborts. */
export async function unlessAborted<T>(
  promise: Promise<T>,
  ...signals: (AbortSignal | undefined)[]
): Promise<T | undefined> {
  let stop = () => {};
  const aborted = new Promise<undefined>((resolve) => (stop = () => resolve(undefined)));
  for (const signal of signals) {
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
  }
  try {
    return await Promise.race([promise, aborted]);
  } finally {
    for (const signal of signals) signal?.removeEventListener("abort", stop);
  }
}

function mayPass(error: unknown, isRepeatable: boolean): boolean {
  if (error instanceof UnreachableError) return isRepeatable || !error.mayHaveArrived;
  const reason = error instanceof ApiError && error.code === "UNAVAILABLE" && error.details.reason;
  return reason === "draining" || reason === "no_free_slot";
}

/** Growing delays, until `seconds` have passed without progress. */
export class Retries {
  private deadline: number | undefined;
  private delayMs = FIRST_DELAY_MS;

  constructor(private readonly seconds: number) {}

  reset(): void {
    this.deadline = undefined;
    this.delayMs = FIRST_DELAY_MS;
  }

  /** Throws `error` if another try would be in vain, or might repeat an effect. */
  async waitAfter(error: unknown, isRepeatable: boolean, signal?: AbortSignal): Promise<void> {
    const now = performance.now();
    this.deadline ??= now + 1000 * this.seconds;
    if (!mayPass(error, isRepeatable) || now >= this.deadline) throw error;
    const delayMs = this.delayMs * (0.5 + Math.random() / 2);
    this.delayMs = Math.min(2 * this.delayMs, MAX_DELAY_MS);
    await unlessAborted(new Promise((resolve) => setTimeout(resolve, delayMs)), signal);
    signal?.throwIfAborted();
  }
}
