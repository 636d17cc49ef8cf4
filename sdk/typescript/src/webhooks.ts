// This is an entry point of its own, so that the client has no dependency for a browser to load.

import { Webhook, WebhookVerificationError } from "standardwebhooks";

import { WebhookError } from "./errors.js";
import type { WebhookEvent } from "./types.js";

export { WebhookError, type WebhookEvent };

/** Checks a delivery's signature and age, and returns its event. `body` must be exactly as it came. */
export function verifyWebhook(
  secret: string,
  body: string | Uint8Array,
  headers: Headers | Record<string, string | string[] | undefined>,
): WebhookEvent {
  if (typeof body !== "string" && !(body instanceof Uint8Array)) {
    throw new TypeError("The body must be a string or bytes, before any parser has read it");
  }
  const text = typeof body === "string" ? body : new TextDecoder().decode(body);
  const entries = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  try {
    const given = Object.fromEntries(entries.map(([name, value]) => [name, String(value ?? "")]));
    return new Webhook(secret).verify(text, given) as WebhookEvent;
  } catch (cause) {
    throw cause instanceof WebhookVerificationError ? new WebhookError(cause, { cause }) : cause;
  }
}
