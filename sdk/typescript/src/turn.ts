import { UnreachableError } from "./errors.js";
import { type Answer, asAnswer, type Callbacks, Responder } from "./responder.js";
import type { Retries } from "./retries.js";
import { TurnState } from "./state.js";
import type { Transport } from "./transport.js";
import type { Event, GetTaskResponse, PendingRequest } from "./types.js";
import type { Request } from "./wire.js";

export interface FollowOptions extends Callbacks {
  /** True gives a reply as it is written, when it may yet be discarded. The default holds it till whole. */
  live?: boolean;
  /** Stops following. The turn goes on in the Engine: `cancel` stops that. */
  signal?: AbortSignal;
}

/** Iterate over it for its events. A loop that is left stops nothing, and the next goes on from there. */
export class Turn extends TurnState implements AsyncIterable<Event> {
  readonly #transport: Transport;
  readonly #responder: Responder;
  readonly #signal: AbortSignal | undefined;
  readonly #start: Request | undefined;
  readonly #cancelled = new AbortController();
  #wasSent = false;
  #cancelWhenStarted = false;

  /** `origin` is the request that starts the turn, or the task whose turn is under way. */
  constructor(
    transport: Transport,
    readonly taskId: string,
    options: FollowOptions,
    origin: Request | GetTaskResponse,
  ) {
    super(options.live ?? false);
    this.#transport = transport;
    this.#signal = options.signal;
    this.#responder = new Responder(transport, taskId, options, options.signal);
    if ("last_event_id" in origin) {
      this.continueFrom(origin);
    } else {
      this.#start = origin;
    }
  }

  [Symbol.asyncIterator](): AsyncGenerator<Event> {
    return this.#events(true);
  }

  /**
   * The text in pieces, for output that can only be appended to. With `live`, a reply may be discarded after it
   * was shown. Words that the next try repeats are not given again, and if it differs, `withdrawalMark` comes first.
   */
  async *textStream(withdrawalMark = " [withdrawn]\n\n"): AsyncGenerator<string> {
    this.turnText.withdrawalMark = withdrawalMark;
    for await (const _ of this.#events(false)) {
      if (this.piece) yield this.piece;
    }
  }

  /** Follows the turn to its end. */
  async wait(): Promise<this> {
    const events = this.#events(false);
    while (!(await events.next()).done);
    return this;
  }

  /** Answers a request by hand. Throws an `ApiError` with `NOT_FOUND` if it was withdrawn. */
  async answer(request: PendingRequest, answer: boolean | string | Answer): Promise<void> {
    await this.#responder.send(request, asAnswer(answer, request));
  }

  /** Stops the turn. Its events then end with `cancelled`, even if a callback has not returned. */
  async cancel(): Promise<void> {
    if (this.status !== "running") return;
    if (this.cursor !== undefined) {
      this.#cancelWhenStarted = false;
      const json = { task_id: this.taskId };
      await this.#transport.json({ method: "POST", path: "/execute/cancel", json, isForTurn: true });
      this.#cancelled.abort();
    } else if (this.#wasSent) {
      this.#cancelWhenStarted = true;
    } else {
      this.status = "cancelled";
    }
  }

  /** A caller who is shown requests may answer them, so one without a callback is waited for. */
  async *#events(showsRequests: boolean): AsyncGenerator<Event> {
    const retries = this.#transport.newRetries();
    yield* this.deliver();
    while (this.status === "running") {
      if (this.request && this.#mustAnswer(showsRequests)) {
        // No stream is open now, so the Engine may sleep while a person thinks.
        await this.#responder.settle(this.request, this.#cancelled.signal);
        this.request = undefined;
      } else {
        yield* this.#listen(retries, showsRequests);
      }
    }
    if (this.error) throw this.error;
  }

  /** Reads one connection, until it fails, the turn ends or there is something to answer. */
  async *#listen(retries: Retries, showsRequests: boolean): AsyncGenerator<Event> {
    try {
      for await (const frame of this.#transport.frames({ ...this.#streamRequest(), signal: this.#signal })) {
        // A token has ended, not the turn. The next request renews it, or is refused with the cause.
        if (frame.event.type === "error" && frame.event.error === "INVALID_KEY") break;
        this.#signal?.throwIfAborted();
        retries.reset();
        this.receive(frame);
        if (this.#cancelWhenStarted) await this.cancel();
        yield* this.deliver();
        if (this.status !== "running" || this.#mustAnswer(showsRequests)) return;
      }
      throw new UnreachableError("The stream ended before the turn did");
    } catch (error) {
      await retries.waitAfter(error, true, this.#signal);
    }
  }

  #mustAnswer(showsRequests: boolean): boolean {
    return this.request !== undefined && (!showsRequests || this.#responder.canAnswer(this.request));
  }

  #streamRequest(): Request {
    if (this.#start && this.cursor === undefined) {
      // If an earlier try did arrive, the idempotency key makes this one follow the same turn.
      this.#wasSent = true;
      return this.#start;
    }
    const headers = { "Last-Event-ID": String(this.cursor) };
    return {
      method: "GET",
      path: "/execute/replay",
      query: { task_id: this.taskId },
      headers,
      isForTurn: true,
    };
  }
}
