export { Engine, type EngineOptions, type TurnArguments } from "./engine.js";
export { AnswerNeededError, ApiError, EngineError, TurnError, UnreachableError } from "./errors.js";
export { Turn } from "./turn.js";
export type { Answer, Callbacks, Handler, LocalTool } from "./responder.js";
export type { FollowOptions } from "./turn.js";
export type { Event as EngineEvent, Message, PendingRequest, WebhookEvent } from "./types.js";
export type * as types from "./types.js";
