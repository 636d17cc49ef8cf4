// support-chat.mjs TASK [MESSAGE]: sends a message to the support agent or, without one, takes up the task.

import { createInterface } from "node:readline";

import { Engine, type FollowOptions, type PendingRequest } from "engine-agent-sdk";

const orders = new Map([["1042", { item: "teapot", paid_cents: 2400, status: "delivered" }]]);
const terminal = createInterface({ input: process.stdin });
const lines = terminal[Symbol.asyncIterator]();

function findOrder(input: { order: string }) {
  const order = orders.get(input.order);
  if (!order) throw new Error(`there is no order ${input.order}`);
  return order;
}

async function ask(request: PendingRequest, choices = ""): Promise<string> {
  console.error(`\n${request.question}`, choices);
  return String((await lines.next()).value ?? "").trim();
}

const options: FollowOptions = {
  handlers: { find_order: findOrder },
  onApproval: async (request) => (await ask(request, "[yes/no]")).toLowerCase() === "yes",
  onQuestion: ask,
  live: true,
};
const engine = new Engine();
const [taskId, message] = process.argv.slice(2);
const turn = message
  ? engine.stream({ task_id: taskId, message, agent: "support", ...options })
  : await engine.follow(taskId, options);
for await (const text of turn.textStream()) process.stderr.write(text);
console.error();
terminal.close();

for (const { role, content } of (await engine.getTask(taskId)).messages) {
  for (const block of content) {
    if (block.type === "text") console.log(`${role}: ${block.text}`);
  }
}
