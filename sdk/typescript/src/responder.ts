// Answers a turn's requests, with callbacks and local functions.

import { AnswerNeededError, ApiError } from "./errors.js";
import { unlessAborted } from "./retries.js";
import type { Transport } from "./transport.js";
import type { ClientTool, GetTaskResponse, PendingRequest, RespondRequest } from "./types.js";
import { checked, segment } from "./wire.js";

/** An answer in full, as `POST /hitl/respond` takes it. */
export type Answer = Omit<RespondRequest, "task_id" | "request_id">;

type Callback<T> = (request: PendingRequest) => T | Promise<T>;

/** From a call's input, which fits the tool's schema, to its result. Declare the input's type yourself. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Handler = (input: any, request: PendingRequest) => unknown;

export interface LocalTool extends Omit<ClientTool, "name"> {
  run: Handler;
}

export interface Callbacks {
  /** Local functions that the model may call in this turn, by name. */
  tools?: Record<string, LocalTool>;
  /** For `client` tools that the Engine already has. A task token may give these, but not `tools`. */
  handlers?: Record<string, Handler>;
  onApproval?: Callback<boolean | string | Answer>;
  onQuestion?: Callback<string | Answer>;
  /** Gives the value of a secret that the model asks for, or false. */
  onSecret?: Callback<string | false>;
}

const CALLBACK_NAMES = { permission: "onApproval", question: "onQuestion", secret: "onSecret" } as const;

/** Refuses whatever is merely truthy, since a mistake must not pass for consent. */
export function asAnswer(given: unknown, { kind }: PendingRequest): Answer {
  if (typeof given === "boolean") return { answer: given ? "yes" : "no" };
  if (typeof given === "string") return { answer: given };
  if (typeof given === "object" && given !== null && "answer" in given) {
    return checked(given as Answer, ["answer", "feedback", "remember", "input", "content_blocks"]);
  }
  throw new TypeError(`The answer to a ${kind} request must be a boolean, a string or an Answer`);
}

export function definitionsOf(tools: Record<string, LocalTool>): ClientTool[] {
  return Object.entries(tools).map(([name, tool]) => {
    if (typeof tool === "function") throw new TypeError(`${name} needs a definition, or belongs in handlers`);
    const { run, ...definition } = checked(tool, [
      "description",
      "input_schema",
      "requires_permission",
      "run",
    ]);
    if (typeof run !== "function") throw new TypeError(`The tool ${name} has no function to run`);
    return { name, ...definition };
  });
}

const toolFailure = (error: string): Answer => ({ answer: JSON.stringify({ error }) });

async function runTool(handler: Handler, request: PendingRequest): Promise<Answer> {
  try {
    const result = await handler(request.input, request);
    return { answer: typeof result === "string" ? result : JSON.stringify(result ?? null) };
  } catch (cause) {
    return toolFailure(String(cause));
  }
}

export class Responder {
  private readonly handlers: Map<string, Handler>;
  // By request. They are kept so that nothing is asked or run again when an answer is lost on its way.
  private readonly answers = new Map<string, Promise<Answer>>();

  constructor(
    private readonly transport: Transport,
    private readonly taskId: string,
    private readonly callbacks: Callbacks,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.handlers = new Map(Object.entries(callbacks.handlers ?? {}));
    for (const [name, tool] of Object.entries(callbacks.tools ?? {})) this.handlers.set(name, tool.run);
  }

  canAnswer(request: PendingRequest): boolean {
    return this.callbackFor(request) !== undefined;
  }

  /** Answers the request if it still waits. It stops waiting for the callback once `cancelled` aborts. */
  async settle({ request_id }: PendingRequest, cancelled: AbortSignal): Promise<void> {
    // The event may be old, and nothing may run for a request that has been answered or withdrawn since.
    const { pending } = await this.transport.json<GetTaskResponse>({
      method: "GET",
      path: `/tasks/${segment(this.taskId)}`,
      query: { limit: 1 },
      isForTurn: true,
      signal: this.signal,
    });
    const request = pending.find((each) => each.request_id === request_id);
    if (request) {
      const answer = await unlessAborted(this.answerFor(request), cancelled, this.signal);
      this.signal?.throwIfAborted();
      if (answer) await this.deliver(request, answer);
    }
    this.answers.delete(request_id);
  }

  async send({ request_id }: PendingRequest, answer: Answer): Promise<void> {
    const json = { ...answer, task_id: this.taskId, request_id };
    await this.transport.json({ method: "POST", path: "/hitl/respond", json, isForTurn: true });
  }

  private callbackFor(request: PendingRequest): (() => Promise<Answer>) | undefined {
    if (request.kind === "client_tool") {
      const handler = this.handlers.get(request.tool);
      return handler && (() => runTool(handler, request));
    }
    const callback = this.callbacks[CALLBACK_NAMES[request.kind]];
    return callback && (async () => asAnswer(await callback(request), request));
  }

  private answerFor(request: PendingRequest): Promise<Answer> {
    const callback = this.callbackFor(request);
    if (!callback) {
      const missing =
        request.kind === "client_tool" ? `function for ${request.tool}` : CALLBACK_NAMES[request.kind];
      throw new AnswerNeededError(
        `The turn waits, and was given no ${missing}: ${request.question}`,
        request,
      );
    }
    const answer = this.answers.get(request.request_id) ?? callback();
    this.answers.set(request.request_id, answer);
    answer.catch(() => this.answers.delete(request.request_id));
    return answer;
  }

  private async deliver(request: PendingRequest, answer: Answer): Promise<void> {
    try {
      await this.send(request, answer);
    } catch (error) {
      // A request that is not found was withdrawn, which the next event tells.
      if (error instanceof ApiError && error.code === "NOT_FOUND") return;
      if (!(error instanceof ApiError) || ![400, 413, 422].includes(error.status)) throw error;
      if (request.kind !== "client_tool") {
        this.answers.delete(request.request_id);
        throw error;
      }
      await this.send(request, toolFailure(`It ran, but its result was refused: ${error.message}`));
    }
  }
}
