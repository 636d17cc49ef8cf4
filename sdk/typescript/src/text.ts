// The text of a turn, from its events.

import type { Event } from "./types.js";

const SEPARATOR = "\n\n";

/** Whether the event can only follow a whole reply, which can then no longer be discarded. */
export function endsReply(event: Event): boolean {
  if (event.type === "thread_lifecycle") return event.phase !== "resumed";
  if (event.type === "hook_result") return event.hook_event === "Stop" && event.decision === "block";
  return ["tool_call", "hitl_request", "steer_delivered", "outcome_result", "error"].includes(event.type);
}

/** Keeps the replies that stand, and works out what to append to a screen that cannot take text back. */
export class TurnText {
  whole = "";
  withdrawalMark = "";
  private replyId = "";
  private replyStart = 0;
  // The places at which the model stopped to act. A reply that was only cut off by the output limit has none,
  // so the next one joins it.
  private stops = [0];
  // What is on the screen but was discarded, and how much of it the next try has repeated so far.
  private withdrawn = "";
  private repeated = "";

  get lastReply(): string {
    const start = this.stops.filter((stop) => stop < this.whole.length).at(-1);
    return start ? this.whole.slice(start + SEPARATOR.length) : this.whole;
  }

  /** Returns what to append to the screen. */
  apply(event: Event): string {
    if (event.type === "text_delta") return this.show(this.add(event.message_id, event.text));
    if (event.type === "content_discarded" && event.message_id === this.replyId) {
      this.discard();
    } else if (endsReply(event)) {
      this.stops.push(this.whole.length);
      if (this.withdrawn) return this.startOver();
    }
    return "";
  }

  private add(replyId: string, text: string): string {
    if (replyId !== this.replyId) {
      this.replyId = replyId;
      this.replyStart = this.whole.length;
      if (this.whole && this.stops.at(-1) === this.whole.length) text = SEPARATOR + text;
    }
    this.whole += text;
    return text;
  }

  private discard(): void {
    const removed = this.whole.slice(this.replyStart);
    this.whole = this.whole.slice(0, this.replyStart);
    if (this.withdrawn) {
      this.repeated = this.repeated.slice(0, this.repeated.length - removed.length);
    } else {
      this.withdrawn = removed;
    }
  }

  private show(text: string): string {
    if (!this.withdrawn) return text;
    this.repeated += text;
    if (this.repeated.startsWith(this.withdrawn)) {
      const rest = this.repeated.slice(this.withdrawn.length);
      this.withdrawn = this.repeated = "";
      return rest;
    }
    return this.withdrawn.startsWith(this.repeated) ? "" : this.startOver();
  }

  private startOver(): string {
    const shown = this.withdrawalMark + this.repeated.replace(/^\n\n/, "");
    this.withdrawn = this.repeated = "";
    return shown;
  }
}
