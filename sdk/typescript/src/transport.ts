import { ApiError, UnreachableError } from "./errors.js";
import { Retries, unlessAborted } from "./retries.js";
import { type Frame, FrameReader, hasType, queryString, refusal, type Request } from "./wire.js";

// Some routes, such as a backup or a direct call, answer only once their work is done.
const SLOW_ANSWER_MS = 600_000;
// `fetch` shows no progress while it uploads, so a large body is given time at this rate.
const SLOW_UPLOAD_BYTES_PER_MS = 20;

export interface Settings {
  url: string;
  key: string | (() => string | Promise<string>);
  retrySeconds: number;
  silenceSeconds: number;
  fetch: typeof fetch;
}

/** One request and its response. Any wait for the network has a time limit, and fails in the same way. */
class Connection {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;

  constructor(
    private readonly url: string,
    private readonly callerSignal: AbortSignal | undefined,
  ) {}

  async wait<T>(limitMs: number, step: () => Promise<T>): Promise<T> {
    this.callerSignal?.throwIfAborted();
    const timer = setTimeout(() => this.controller.abort(new Error("it was silent for too long")), limitMs);
    this.callerSignal?.addEventListener("abort", this.close);
    try {
      // Once it has collected garbage, Node 18 ignores the signal of a `fetch` that has its response.
      const result = await unlessAborted(step(), this.signal);
      this.signal.throwIfAborted();
      return result as T;
    } catch (cause) {
      this.callerSignal?.throwIfAborted();
      throw this.unreachable(cause as Error);
    } finally {
      clearTimeout(timer);
      this.callerSignal?.removeEventListener("abort", this.close);
    }
  }

  readonly close = () => this.controller.abort();

  private unreachable(cause: Error): UnreachableError {
    // Node says what went wrong. A browser does not, even if it was the one that refused.
    const inner = cause.cause as { code?: string; message?: string } | undefined;
    const hint = "document" in globalThis ? ". Is this page's origin in CORS_ORIGINS?" : "";
    const message = `The Engine at ${this.url} did not answer: ${inner?.message || cause.message}${hint}`;
    return new UnreachableError(message, inner?.code !== "ECONNREFUSED", { cause });
  }
}

export class Transport {
  // These are private at run time too, so that logging a client does not print its key.
  readonly #settings: Settings;
  #key: string | undefined;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  newRetries(): Retries {
    return new Retries(this.#settings.retrySeconds);
  }

  json<T>(request: Request): Promise<T> {
    return this.retrying(request, async (response, connection) => {
      const body = await connection.wait(this.limitMs(request), () => response.text());
      if (!hasType(response, "application/json")) throw refusal(response, body);
      return JSON.parse(body) as T;
    });
  }

  /** For a body that is not JSON, which the caller reads or streams. */
  response(request: Request): Promise<Response> {
    return this.retrying(request, (response) => Promise.resolve(response));
  }

  /** The events of one connection. */
  async *frames(request: Request): AsyncGenerator<Frame> {
    const connection = new Connection(this.#settings.url, request.signal);
    try {
      const response = await this.open(request, connection);
      if (!response.body || !hasType(response, "text/event-stream")) {
        throw refusal(response, await connection.wait(this.limitMs(request), () => response.text()));
      }
      const chunks = response.body.getReader();
      // In Node 18, the signal alone may leave the connection open.
      connection.signal.addEventListener("abort", () => void chunks.cancel().catch(() => {}));
      const reader = new FrameReader();
      while (true) {
        const { done, value } = await connection.wait(this.limitMs(request), () => chunks.read());
        if (done) return;
        yield* reader.read(value);
      }
    } finally {
      connection.close();
    }
  }

  private async retrying<T>(
    request: Request,
    read: (response: Response, connection: Connection) => Promise<T>,
  ): Promise<T> {
    const isRepeatable = request.isForTurn ?? ["GET", "PUT"].includes(request.method);
    const retries = this.newRetries();
    while (true) {
      const connection = new Connection(this.#settings.url, request.signal);
      try {
        return await read(await this.open(request, connection), connection);
      } catch (error) {
        await retries.waitAfter(error, isRepeatable, request.signal);
      }
    }
  }

  /** A key that comes from a function is asked for again when the Engine refuses it. */
  private async open(request: Request, connection: Connection, mayRenew = true): Promise<Response> {
    const { url, key, fetch } = this.#settings;
    this.#key ??= typeof key === "function" ? await key() : key;
    const body = request.json === undefined ? request.content : JSON.stringify(request.json);
    const init = {
      method: request.method,
      body: body as BodyInit | undefined,
      headers: new Headers({
        Authorization: `Bearer ${this.#key}`,
        "Content-Type": request.json === undefined ? "application/octet-stream" : "application/json",
        ...request.headers,
      }),
      // The end of a sign-in is a redirect with a result.
      redirect: "manual" as const,
      signal: connection.signal,
    };
    const address = url + request.path + queryString(request.query);
    const limitMs =
      this.limitMs(request) + (typeof body === "string" ? body.length / SLOW_UPLOAD_BYTES_PER_MS : 0);
    const response = await connection.wait(limitMs, () => fetch(address, init));
    if (response.ok || (response.status === 302 && hasType(response, "application/json"))) return response;

    const error = refusal(response, await connection.wait(limitMs, () => response.text()));
    if (error instanceof ApiError && error.code === "INVALID_KEY" && typeof key === "function") {
      this.#key = undefined;
      if (mayRenew) return this.open(request, connection, false);
    }
    throw error;
  }

  private limitMs(request: Request): number {
    return request.isForTurn ? 1000 * this.#settings.silenceSeconds : SLOW_ANSWER_MS;
  }
}
