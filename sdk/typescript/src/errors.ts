import type { ErrorCode, PendingRequest } from "./types.js";

/** The Engine's account of a failure. Only `message` is there if the Engine gave none. */
export interface Failure {
  message: string;
  error?: ErrorCode;
  details?: Record<string, unknown>;
}

/** The base of the SDK's errors. `code` and `details` are the Engine's, if it gave the cause. */
export class EngineError extends Error {
  override name = "EngineError";
  readonly code: ErrorCode | undefined;
  readonly details: Record<string, unknown>;

  constructor(failure: Failure, options?: ErrorOptions) {
    super(failure.error ? `${failure.error}: ${failure.message}` : failure.message, options);
    this.code = failure.error;
    this.details = failure.details ?? {};
  }
}

/** A request was refused. The Engine's log has the same `requestId`. */
export class ApiError extends EngineError {
  override name = "ApiError";

  constructor(
    failure: Failure,
    readonly status: number,
    readonly requestId: string | null,
  ) {
    super(failure);
  }
}

/** A turn began, and ended in an error. */
export class TurnError extends EngineError {
  override name = "TurnError";
}

/** The Engine did not answer. A turn that had begun goes on without this client. */
export class UnreachableError extends EngineError {
  override name = "UnreachableError";

  constructor(
    message: string,
    readonly mayHaveArrived = true,
    options?: ErrorOptions,
  ) {
    super({ message }, options);
  }
}

/** The turn waits for an answer to `request`, and no callback can give one. */
export class AnswerNeededError extends EngineError {
  override name = "AnswerNeededError";

  constructor(
    message: string,
    readonly request: PendingRequest,
  ) {
    super({ message });
  }
}

/** A delivery is not signed with that secret, or is too old. */
export class WebhookError extends EngineError {
  override name = "WebhookError";
}
