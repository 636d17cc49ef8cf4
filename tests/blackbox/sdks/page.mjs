// What test_browser.py runs in Chromium. It has a task token, and never the key.

import { Engine } from "/node_modules/engine-agent-sdk/dist/index.js";

const backend = async (path, body) =>
  (await fetch(path, { method: "POST", body: JSON.stringify(body) })).text();
const causeOf = (promise) => promise.catch(({ name, status, code }) => [name, status, code]);

async function main() {
  const engine = new Engine({ url: await backend("/url"), key: () => backend("/token") });
  const seen = { printed: "", calls: [] };
  const turn = engine.stream({
    task_id: "task",
    message: "Refund it",
    live: true,
    handlers: { find_order: (input) => seen.calls.push(input) && "teapot" },
    onApproval: (request) => seen.calls.push(request.input) > 0,
  });
  for await (const text of turn.textStream()) {
    if (!seen.printed) await backend("/revoke-and-kill");
    seen.printed += text;
  }

  // The person never answers, and presses Stop.
  const stopped = engine.stream({
    task_id: "task",
    message: "Again",
    onApproval: () => new Promise(() => void stopped.cancel()),
  });
  seen.stopped = (await stopped.wait()).status;
  seen.history = (await engine.follow("task")).history.filter(({ role }) => role === "user").length;

  const tools = { own: { run: () => "" } };
  seen.refused = await causeOf(engine.run({ task_id: "task", message: "With a tool", tools }));
  return seen;
}

await backend("/report", await main().catch((error) => ({ error: error.stack })));
