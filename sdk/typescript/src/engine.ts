import { Api, TURN_FIELDS } from "./api.js";
import { definitionsOf } from "./responder.js";
import { Transport } from "./transport.js";
import { type FollowOptions, Turn } from "./turn.js";
import type { TurnRequest } from "./types.js";
import { checked, segment } from "./wire.js";

export interface EngineOptions {
  /** The default is ENGINE_URL, or else http://127.0.0.1:8000. */
  url?: string;
  /**
   * The key or a task token. The default is ENGINE_API_KEY. A function is called at first, and again whenever the
   * Engine refuses what it gave.
   */
  key?: string | (() => string | Promise<string>);
  /** For how long a request is tried again. The default is 60. */
  retrySeconds?: number;
  /** A stream that is silent for so long is opened anew. The default is 45, which is three heartbeats. */
  silenceSeconds?: number;
  /** For proxies, certificates and headers of your own. */
  fetch?: typeof fetch;
}

export interface TurnArguments extends TurnRequest, FollowOptions {
  /** With the same key, another process follows this turn and does not start one. The default is random. */
  idempotencyKey?: string;
}

const FOLLOW_OPTIONS = ["tools", "handlers", "onApproval", "onQuestion", "onSecret", "live", "signal"];

function variable(name: string): string | undefined {
  return (globalThis as { process?: { env?: Record<string, string> } }).process?.env?.[name];
}

/** It need only differ within a task. `crypto.randomUUID` is missing in Node 18 and on pages without TLS. */
function newIdempotencyKey(): string {
  return [Date.now(), Math.random(), Math.random()].map((part) => part.toString(36)).join("-");
}

function transportFor(options: EngineOptions): Transport {
  checked(options, ["url", "key", "retrySeconds", "silenceSeconds", "fetch"]);
  const url = (options.url ?? variable("ENGINE_URL") ?? "http://127.0.0.1:8000").trim().replace(/\/+$/, "");
  // A page may name a path of its own origin.
  if (!/^https?:\/\//i.test(url) && !("location" in globalThis && /^(\/|$)/.test(url))) {
    throw new TypeError(`The Engine's address must start with http:// or https://: ${url}`);
  }
  const given = options.key ?? variable("ENGINE_API_KEY") ?? "";
  const key = typeof given === "string" ? given.trim() : given;
  if (typeof key === "string" && !/^[ -~]+$/.test(key)) {
    throw new TypeError("Pass the Engine's key, one line of ASCII, as `key` or in ENGINE_API_KEY");
  }
  const { retrySeconds = 60, silenceSeconds = 45, fetch = globalThis.fetch } = options;
  return new Transport({ url, key, retrySeconds, silenceSeconds, fetch });
}

/** A client for one Engine. */
export class Engine extends Api {
  constructor(options: EngineOptions = {}) {
    super(transportFor(options));
  }

  /** A turn, which starts when it is first read. It takes the fields of `POST /execute` too. */
  stream(given: TurnArguments): Turn {
    checked(given, [...TURN_FIELDS, ...FOLLOW_OPTIONS, "idempotencyKey"]);
    // The task must be readable by its path, which is better found out before the turn starts.
    segment(given.task_id);
    const json = Object.fromEntries(Object.entries(given).filter(([name]) => TURN_FIELDS.includes(name)));
    const tools = definitionsOf(given.tools ?? {});
    if (tools.length > 0) json.client_tools = [...(given.client_tools ?? []), ...tools];
    const headers = { "Idempotency-Key": given.idempotencyKey || newIdempotencyKey() };
    const start = { method: "POST", path: "/execute", json, headers, isForTurn: true };
    return new Turn(this.transport, given.task_id, given, start);
  }

  /** Runs a turn to its end. */
  async run(given: TurnArguments): Promise<Turn> {
    return this.stream(given).wait();
  }

  /** Takes up a task: the turn's `history` has the messages so far, and its events go on from there. */
  async follow(taskId: string, options: FollowOptions = {}): Promise<Turn> {
    checked(options, FOLLOW_OPTIONS);
    return new Turn(this.transport, taskId, options, await this.getTask(taskId));
  }

  /** Calls a route with JSON, unchecked. It reaches what is newer than this SDK. */
  request(method: string, path: string, parts: { query?: object; json?: unknown } = {}): Promise<unknown> {
    return this.transport.json({ ...parts, method: method.toUpperCase(), path });
  }
}
