// What a client knows of a turn. Nothing here does any I/O.

import { TurnError } from "./errors.js";
import { endsReply, TurnText } from "./text.js";
import type { Event, GetTaskResponse, Message, PendingRequest, ThreadLifecycleEvent } from "./types.js";
import type { Frame } from "./wire.js";

const isContent = ({ type }: Event) =>
  ["content_block_start", "content_block_stop", "text_delta", "thinking_delta", "tool_input_delta"].includes(
    type,
  );

/** Removes the content of the last reply, with the starts and stops of its blocks. */
function withoutReply(events: Event[], messageId: string): Event[] {
  let start = events.findIndex((event) => "message_id" in event && event.message_id === messageId);
  if (start < 0) start = events.length;
  if (events[start - 1]?.type === "content_block_start") start--;
  return events.filter((event, place) => place < start || !isContent(event));
}

/** Its members reflect the events that the caller has been given so far. */
export class TurnState {
  /** `idle` means that `follow` found no turn. */
  status: "running" | "completed" | "cancelled" | "errored" | "idle" = "running";
  /** What waits for an answer. */
  request: PendingRequest | undefined;
  /** The closing event, which has `stop_reason`, `files_changed` and the reply's `message_id`. */
  end: ThreadLifecycleEvent | undefined;
  /** After `follow`, the task's messages up to where the events begin. */
  history: Message[] = [];

  protected error: TurnError | undefined;
  protected cursor: number | undefined;
  protected readonly turnText = new TurnText();
  /** What the last event adds to output that can only be appended to. */
  protected piece = "";
  private isInReply = false;
  private held: Event[] = [];
  private ready: Event[] = [];
  private delivered = 0;

  constructor(private readonly live: boolean) {}

  /** All that the model has said, without what was discarded, and with a blank line between replies. */
  get text(): string {
    return this.turnText.whole;
  }

  /** The last reply alone, without what the model said on the way. */
  get finalText(): string {
    return this.turnText.lastReply;
  }

  /** The answer that fits `output_schema`, once the turn has completed. */
  get output(): unknown {
    return this.end?.output;
  }

  protected continueFrom(task: GetTaskResponse): void {
    this.history = task.messages;
    this.request = task.pending[0];
    this.status = task.status === "idle" ? "idle" : "running";
    this.cursor = Number(task.last_event_id);
  }

  protected receive({ id, event }: Frame): void {
    if (id !== undefined && this.cursor !== undefined) {
      if (id <= this.cursor) return;
      if (event.type === "thread_lifecycle" && event.phase === "started") {
        // The task was deleted while this client was away, and its id is in use again.
        this.status = "cancelled";
        return;
      }
    }
    this.cursor = id ?? this.cursor;
    if (event.type === "heartbeat") return;
    if (event.type === "content_discarded" && !this.live) {
      this.held = withoutReply(this.held, event.message_id);
      this.isInReply = false;
    } else {
      this.held.push(event);
      this.isInReply = (this.isInReply || isContent(event)) && !endsReply(event);
    }
    if (this.live || !this.isInReply) {
      this.ready = this.ready.slice(this.delivered).concat(this.held);
      this.delivered = 0;
      this.held = [];
    }
  }

  /** Gives out the events that are ready. Those that the caller does not take stay for the next time. */
  protected *deliver(): Generator<Event> {
    for (let event; (event = this.ready[this.delivered]);) {
      this.delivered++;
      this.apply(event);
      yield event;
    }
  }

  private apply(event: Event): void {
    this.piece = this.turnText.apply(event);
    if (event.type === "hitl_request") {
      this.request = event;
    } else if (event.type === "hitl_resolved") {
      this.request = undefined;
    } else if (event.type === "error") {
      this.status = "errored";
      this.error = new TurnError(event);
    } else if (event.type === "thread_lifecycle" && event.phase !== "started" && event.phase !== "resumed") {
      this.end = event;
      // The cause of an error is in the next event.
      if (event.phase === "completed" || event.phase === "cancelled") this.status = event.phase;
    }
  }
}
