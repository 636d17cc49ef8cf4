// Drives @ag-ui/client's HttpAgent: each line of input is one run, and each line of output its report.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(new URL("../../../deps/test/", import.meta.url));
const { HttpAgent } = require("@ag-ui/client");
const { EventSchemas } = require("@ag-ui/core/schemas");

let agent;
let warnings;
// The client strips what AG-UI does not define, and only warns.
console.warn = (...words) => warnings.push(words.join(" "));

for await (const line of createInterface({ input: process.stdin })) {
  const { url, key, threadId, messages, parameters, abortAt, keep } = JSON.parse(line);
  if (agent?.threadId !== threadId || keep === 0) {
    agent = new HttpAgent({ url, threadId, headers: { Authorization: `Bearer ${key}` } });
  }
  agent.url = url;
  agent.setMessages([...agent.messages.slice(0, keep ?? undefined), ...messages]);
  if (parameters.state) agent.setState(parameters.state);
  warnings = [];
  const events = [];
  const onEvent = ({ event }) => {
    events.push(EventSchemas.parse(event));
    if (event.type === abortAt) agent.abortRun();
  };
  const failure = await agent.runAgent(parameters, { onEvent }).then(
    () => null,
    (error) => error.payload ?? String(error),
  );
  console.log(JSON.stringify({ events, failure, warnings, messages: agent.messages }));
}
