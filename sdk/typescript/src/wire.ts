// Requests, responses and frames.

import { ApiError, type EngineError, type Failure, UnreachableError } from "./errors.js";
import type { Event } from "./types.js";

export interface Request {
  method: string;
  path: string;
  query?: object;
  json?: unknown;
  content?: Blob | ArrayBuffer | Uint8Array | string;
  headers?: Record<string, string>;
  /** The Engine answers at once, and a repeat is harmless. That holds for all that a turn asks. */
  isForTurn?: boolean;
  signal?: AbortSignal;
}

export interface Frame {
  id: number | undefined;
  event: Event;
}

export function segment(value: string): string {
  // An address cannot hold these as a segment, however they are encoded: it would name another route.
  if (typeof value !== "string" || ["", ".", ".."].includes(value)) {
    throw new TypeError(`${JSON.stringify(value)} cannot be used as an id`);
  }
  return encodeURIComponent(value);
}

/** The Engine ignores what it does not know, so a misspelt `dry_run` would be a real run. */
export function checked<T extends object>(given: T, names: readonly string[]): T {
  if (typeof given !== "object") throw new TypeError(`Expected an object with any of ${names.join(", ")}`);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined) throw new TypeError(`${unknown} is not one of ${names.join(", ")}`);
  return given;
}

export function queryString(query: object = {}): string {
  const pairs: string[] = [];
  const add = (name: string, value: unknown) => {
    if (Array.isArray(value)) {
      for (const item of value) add(name, item);
    } else if (typeof value === "object") {
      for (const [key, member] of Object.entries(value ?? {})) add(`${name}[${key}]`, member);
    } else if (value !== undefined) {
      pairs.push(`${encodeURIComponent(name)}=${encodeURIComponent(value as string)}`);
    }
  };
  for (const [name, value] of Object.entries(query)) add(name, value);
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

export const hasType = (response: Response, mediaType: string) =>
  response.headers.get("content-type")?.startsWith(mediaType) ?? false;

function failureIn(body: string): Failure | undefined {
  try {
    const failure = JSON.parse(body) as Failure;
    return failure.error && failure.message ? failure : undefined;
  } catch {
    return undefined;
  }
}

export function refusal({ status, url, headers }: Response, body: string): EngineError {
  const failure = failureIn(body);
  const message = `${url} answered ${status}, not as an Engine: ${body.slice(0, 200)}`;
  if (!failure && [502, 503, 504].includes(status)) return new UnreachableError(message);
  return new ApiError(failure ?? { message }, status, headers.get("x-request-id"));
}

/** Splits the Engine's server-sent events. A frame that the connection cut short is never given out. */
export class FrameReader {
  private readonly decoder = new TextDecoder();
  private line = "";
  private id: number | undefined;
  private data: string | undefined;

  *read(chunk: Uint8Array): Generator<Frame> {
    const lineEnds = this.decoder.decode(chunk, { stream: true }).split("\n");
    const unfinished = lineEnds.pop();
    for (const lineEnd of lineEnds) {
      const line = (this.line + lineEnd).trimEnd();
      this.line = "";
      if (line.startsWith("id:")) {
        this.id = Number(line.slice("id:".length));
      } else if (line.startsWith("data:")) {
        this.data = line.slice("data:".length);
      } else if (line === "" && this.data !== undefined) {
        yield { id: this.id, event: JSON.parse(this.data) as Event };
        this.id = this.data = undefined;
      }
    }
    this.line += unfinished;
  }
}
