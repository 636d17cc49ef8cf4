// The TypeScript SDK's generated methods and its check of webhooks, for test_routes.py.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { inspect } from "node:util";

import { Engine } from "engine-agent-sdk";
import { verifyWebhook } from "engine-agent-sdk/webhooks";

const engine = new Engine();
const receiver = createServer().listen(0, "127.0.0.1");
await once(receiver, "listening");
const { secret } = await engine.createWebhook({ url: `http://127.0.0.1:${receiver.address().port}/` });
const delivery = once(receiver, "request");

const id = "a/b c+é";
const turn = await engine.run({ task_id: id, message: "Hello", metadata: { "user id": "1&2+3" } });
assert.ok(!inspect([engine, turn], { depth: null }).includes(process.env.ENGINE_API_KEY));

const [request, response] = await delivery;
const body = await buffer(request);
response.writeHead(204, { Connection: "close" }).end();
receiver.close();
assert.equal(verifyWebhook(secret, body, request.headers).data.task_id, id);
assert.equal(verifyWebhook(secret, String(body), new Headers(request.headers)).type, "turn.completed");
assert.throws(() => verifyWebhook(secret, `${body} `, request.headers), { name: "WebhookError" });

const listed = async (query) => (await engine.listTasks(query)).tasks.map((task) => task.task_id);
assert.deepEqual(await listed({ metadata: { "user id": "1&2+3" }, cursor: null }), [id]);
assert.deepEqual(await listed({ metadata: { "user id": "1" } }), []);

await engine.putFile("a b+.json", new Uint8Array([0, 255]));
assert.deepEqual([...new Uint8Array(await (await engine.getFile("a b+.json")).arrayBuffer())], [0, 255]);
await assert.rejects(engine.getFile("missing"), { name: "ApiError", status: 404, requestId: /^req/ });

await engine.addFact({ subject: "user", content: "The user likes teapots" });
assert.equal((await engine.searchKnowledge({ query: "teapots" })).length, 1);
assert.equal((await engine.importMemory(await engine.exportMemory())).status, "imported");

await assert.rejects(engine.deleteTask(id, { dryRun: true }), TypeError);
await assert.rejects(engine.deleteTask(id, true), TypeError);
await assert.rejects(engine.stopJob(id, ".."), TypeError);
assert.equal((await engine.deleteTask(id, { dry_run: true })).status, "would_delete");
assert.deepEqual(await listed(), [id]);

let sent = 0;
const losesAnswers = async (...request) => {
  sent++;
  await (await fetch(...request)).text();
  throw new TypeError("fetch failed");
};
const unlucky = new Engine({ fetch: losesAnswers });
await assert.rejects(unlucky.addEpisodes({ content: "Once" }), { name: "UnreachableError" });
assert.equal(sent, 1);

const aborting = new AbortController();
const left = engine.stream({ task_id: id, message: "Wait", live: true, signal: aborting.signal });
await assert.rejects(
  async () => {
    for await (const event of left) {
      if (event.type !== "text_delta") continue;
      // This program ends only if the connection closes, even after `fetch` has lost its signal.
      await setImmediate();
      globalThis.gc();
      aborting.abort();
    }
  },
  { name: "AbortError" },
);
assert.equal((await engine.getTask(id)).status, "running");
