import { useChat } from "@ai-sdk/react";
import {
  generateId,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
  type UIMessage,
} from "ai";
import { useState } from "react";
import { createRoot } from "react-dom/client";

import { ToolCall } from "./tool-call";

function Chat({ id, history }: { id: string; history: UIMessage[] }) {
  const [draft, setDraft] = useState("");
  const chat = useChat({
    id,
    messages: history,
    // After a reload, this picks up a turn that is still running.
    resume: true,
    sendAutomaticallyWhen: (state) =>
      lastAssistantMessageIsCompleteWithApprovalResponses(state) ||
      lastAssistantMessageIsCompleteWithToolCalls(state),
  });
  const isBusy = chat.status === "submitted" || chat.status === "streaming";

  function send() {
    if (isBusy || !draft.trim()) return;
    void chat.sendMessage({ text: draft });
    setDraft("");
  }

  // `chat.stop()` would only close the connection, as a reload does. This cancels the turn, which ends the stream.
  const stop = () => void fetch(`/api/chat/${id}/stop`, { method: "POST" });

  return (
    <>
      <header>
        <h1>Chat</h1>
        <a href="/">New chat</a>
      </header>
      <main>
        <div className="messages">
          {chat.messages.map((message) => (
            <article key={message.id} className={message.role}>
              {message.parts.map((part, index) => {
                if (isToolUIPart(part)) return <ToolCall key={part.toolCallId} part={part} chat={chat} />;
                if (part.type !== "text" && part.type !== "reasoning") return null;
                return (
                  <p key={index} className={part.type}>
                    {part.text}
                  </p>
                );
              })}
            </article>
          ))}
          {chat.error && (
            <p role="alert">
              {chat.error.message} <button onClick={() => void chat.resumeStream()}>Reconnect</button>
            </p>
          )}
          {!isBusy && chat.messages.length > 0 && (
            <button className="quiet" onClick={() => void chat.regenerate()}>
              Regenerate
            </button>
          )}
        </div>
      </main>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          send();
        }}
      >
        <input
          aria-label="Message"
          placeholder="Ask the agent"
          autoFocus
          value={draft}
          onChange={(event) => setDraft(event.target.value)}
        />
        {isBusy && (
          <button type="button" onClick={stop}>
            Stop
          </button>
        )}
        {!isBusy && <button className="primary">Send</button>}
      </form>
    </>
  );
}

async function main(root: HTMLElement) {
  // The chat's id is in the address, so that a reload finds the same chat.
  location.hash ||= generateId();
  const id = location.hash.slice(1);
  const response = await fetch(`/api/chat/${id}/messages`);
  if (!response.ok) {
    root.textContent = `The chat could not be loaded. ${await response.text()}`;
    return;
  }
  createRoot(root).render(<Chat id={id} history={(await response.json()) as UIMessage[]} />);
}

void main(document.getElementById("app")!);
