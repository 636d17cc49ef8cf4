// Drives the AI SDK's own chat class and default transport. Each line of input is one action, and each line of
// output the state of the chat once the action is over.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const require = createRequire(new URL("../../../examples/chat/", import.meta.url));
const ai = await import(pathToFileURL(require.resolve("ai")));

/** The least that a framework's binding does, without a framework. */
class State {
  status = "ready";
  error = undefined;
  onChange = () => {};

  constructor(messages) {
    this.messages = messages;
  }
  pushMessage(message) {
    this.replaceMessage(this.messages.length, message);
  }
  popMessage() {
    this.messages = this.messages.slice(0, -1);
  }
  replaceMessage(index, message) {
    this.messages = [...this.messages];
    this.messages[index] = structuredClone(message);
    this.onChange();
  }
  snapshot(thing) {
    return structuredClone(thing);
  }
}

let chat, state, order, report;

async function recordingFetch(url, init) {
  const response = await fetch(order.url + url, {
    ...init,
    headers: { authorization: `Bearer ${order.key}` },
  });
  report.requests.push({ body: init.body && JSON.parse(init.body), status: response.status });
  return response;
}

class RecordingTransport extends ai.DefaultChatTransport {
  processResponseStream(stream) {
    const transform = (chunk, controller) => {
      report.chunks.push(structuredClone(chunk));
      controller.enqueue(chunk);
    };
    return super.processResponseStream(stream).pipeThrough(new TransformStream({ transform }));
  }
}

function open(id, messages) {
  state = new State(messages);
  chat = new (class extends ai.AbstractChat {})({
    id,
    state,
    transport: new RecordingTransport({ api: "/ai-sdk/chat", fetch: recordingFetch, body: () => order.body }),
    sendAutomaticallyWhen: (given) =>
      ai.lastAssistantMessageIsCompleteWithApprovalResponses(given) ||
      ai.lastAssistantMessageIsCompleteWithToolCalls(given),
    onToolCall: ({ toolCall }) => {
      report.toolCalls.push(toolCall);
      const result = order.results?.[toolCall.toolName];
      if (result) void chat.addToolOutput({ toolCallId: toolCall.toolCallId, ...result });
    },
  });
}

/** An answer starts its request without waiting for it. */
async function settle() {
  do {
    await new Promise((resolve) => setTimeout(resolve, 1));
  } while (chat.status === "submitted" || chat.status === "streaming");
}

for await (const line of createInterface({ input: process.stdin })) {
  order = JSON.parse(line);
  report = { requests: [], chunks: [], toolCalls: [] };
  if (order.action === "open") {
    open(order.id, order.argument);
  } else {
    state.onChange = () => {
      if (order.stopAt && JSON.stringify(chat.lastMessage).includes(order.stopAt)) void chat.stop();
    };
    await chat[order.action](order.argument ?? undefined);
    await settle();
  }
  const { messages, status, error } = chat;
  const checked = messages.length ? await ai.safeValidateUIMessages({ messages }) : {};
  console.log(
    JSON.stringify({ ...report, messages, status, error: error?.message, invalid: checked.error?.message }),
  );
}
