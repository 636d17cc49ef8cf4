// The application's backend. It serves the page, and relays the chat to the Engine with the API key, which
// never reaches the browser.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

const { ENGINE_URL = "http://127.0.0.1:8000", ENGINE_API_KEY, PORT = "3000" } = process.env;
if (!ENGINE_API_KEY) {
  console.error("Set ENGINE_API_KEY to the Engine's key.");
  process.exit(1);
}

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

const bundle = await build({ entryPoints: [beside("app.tsx")], bundle: true, minify: true, write: false });
const files = new Map([
  ["/", { type: "text/html", body: await readFile(beside("index.html"), "utf8") }],
  ["/style.css", { type: "text/css", body: await readFile(beside("style.css"), "utf8") }],
  ["/app.js", { type: "text/javascript", body: bundle.outputFiles[0].text }],
]);

/**
 * The Engine's task for a chat. A real backend checks here that the chat is the signed-in user's.
 * @param {string} chat
 */
const taskOf = (chat) => `chat-${chat}`;

/**
 * What to ask the Engine for, if the request is one of the page's four.
 * @param {import("node:http").IncomingMessage} request
 * @returns {Promise<{ path: string, body?: object } | undefined>}
 */
async function engineRequestFor(request) {
  const route = `${request.method} ${request.url}`;
  if (route === "POST /api/chat") {
    // Only these members are passed on. Others could choose the agent, or approve its tools in advance.
    const { id, messages, trigger, messageId } = /** @type {any} */ (await json(request));
    const conversation = /** @type {{ role: string }[]} */ (messages).filter(({ role }) => role !== "system");
    return { path: "/ai-sdk/chat", body: { id: taskOf(id), messages: conversation, trigger, messageId } };
  }
  const [, chat, action] = route.match(/^GET \/api\/chat\/([\w-]+)\/(stream|messages)$/) ?? [];
  if (chat) return { path: `/ai-sdk/chat/${taskOf(chat)}/${action}` };

  const [, stopped] = route.match(/^POST \/api\/chat\/([\w-]+)\/stop$/) ?? [];
  if (stopped) return { path: "/execute/cancel", body: { task_id: taskOf(stopped) } };
}

/**
 * There is no sign-in, so another site that is open in the same browser must not be able to use the agent.
 * @param {import("node:http").IncomingMessage} request
 */
function isFromOwnPage({ headers: { host = "", origin } }) {
  return /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host) && (!origin || origin === `http://${host}`);
}

/**
 * @param {import("node:http").IncomingMessage} request
 * @param {import("node:http").ServerResponse} response
 */
async function respond(request, response) {
  if (!isFromOwnPage(request)) return response.writeHead(403).end();

  const file = files.get(request.url ?? "");
  if (file) return response.writeHead(200, { "content-type": `${file.type}; charset=utf-8` }).end(file.body);

  const relayed = await engineRequestFor(request);
  if (!relayed) return response.writeHead(404).end();

  // The Engine must see that the browser has left, or it would count the rest of the reply as delivered.
  const browserLeft = new AbortController();
  response.on("close", () => browserLeft.abort());
  const answer = await fetch(ENGINE_URL + relayed.path, {
    method: relayed.body ? "POST" : "GET",
    headers: { authorization: `Bearer ${ENGINE_API_KEY}` },
    body: JSON.stringify(relayed.body),
    signal: browserLeft.signal,
  });
  const type = answer.headers.get("content-type") ?? "text/plain";
  response.writeHead(answer.status, { "content-type": type, "cache-control": "no-store" });
  return answer.body ? pipeline(/** @type {any} */ (answer.body), response) : response.end();
}

const server = createServer((request, response) => {
  respond(request, response).catch((error) => {
    // A stream that breaks must look broken to the page, so that it offers to reconnect.
    if (response.headersSent) response.destroy();
    else response.writeHead(502).end(`The request could not be relayed to the Engine: ${error.message}`);
  });
});
server.listen(Number(PORT), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`http://127.0.0.1:${port}`);
});
