// The twin of caller.py, on the TypeScript SDK.

import { createInterface } from "node:readline";

import { Engine } from "engine-agent-sdk";

const plan = JSON.parse(process.argv[2]);
const terminal = createInterface({ input: process.stdin });
const lines = terminal[Symbol.asyncIterator]();
const show = (members) => console.log(JSON.stringify(members));

const puppet = (name) => async (argument) => {
  show({ called: name, argument });
  const reply = JSON.parse((await lines.next()).value);
  if ("raises" in reply) throw new Error(reply.raises);
  return reply.returns;
};

const options = {
  handlers: Object.fromEntries(plan.handlers.map((name) => [name, puppet(name)])),
  tools: {},
  ...plan.options,
};
for (const kind of plan.callbacks) options[`on${kind[0].toUpperCase()}${kind.slice(1)}`] = puppet(kind);
for (const settings of plan.tools) {
  options.tools.find_order = {
    description: "Look up an order.",
    input_schema: { type: "object", properties: { order: { type: "string" } }, required: ["order"] },
    run: puppet("find_order"),
    ...settings,
  };
}

try {
  const { retry_seconds: retrySeconds, silence_seconds: silenceSeconds, url, key } = plan.client;
  const engine = new Engine({ retrySeconds, silenceSeconds, url, key });
  const turn = plan.send
    ? engine.stream({ ...plan.send, ...options, idempotencyKey: plan.idempotency_key })
    : await engine.follow("task", options);
  while (plan.reads === "text" && turn.status === "running") {
    for await (const text of turn.textStream()) {
      show({ text });
      break;
    }
  }
  while (plan.reads === "events" && turn.status === "running") {
    for await (const event of turn) {
      show({ event });
      if (event.type === plan.cancels_at) await turn.cancel();
      if (event.type === "hitl_request" && plan.answers) await turn.answer(event, plan.answers);
      if (event.type === plan.leaves_at) break;
    }
  }
  const { status, text, finalText, output = null, history } = await turn.wait();
  show({ end: { status, text, final_text: finalText, output, history } });
} catch (error) {
  show({ error: { ...error, name: error.name, message: error.message } });
}
terminal.close();
