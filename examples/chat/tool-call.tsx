import type { UseChatHelpers } from "@ai-sdk/react";
import { getToolName, type DynamicToolUIPart, type ToolUIPart, type UIMessage } from "ai";

interface Props {
  part: ToolUIPart | DynamicToolUIPart;
  chat: UseChatHelpers<UIMessage>;
}

const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

function statusOf(part: Props["part"]): string {
  if (part.state === "approval-requested" || !part.providerExecuted) return "waiting";
  if (part.state === "output-denied") return "denied";
  if (part.state === "output-error") return "failed";
  return part.state === "output-available" && !part.preliminary ? "done" : "running";
}

function Approval({ id, question, chat }: { id: string; question?: string; chat: Props["chat"] }) {
  const answer = (approved: boolean) => void chat.addToolApprovalResponse({ id, approved });
  return (
    <div className="request">
      <span>{question}</span>
      <button onClick={() => answer(false)}>Deny</button>
      <button className="primary" onClick={() => answer(true)}>
        Approve
      </button>
    </div>
  );
}

/** The agent asks a question, or asks for a secret. The answer is the call's output. */
function Question({ part, chat }: Props) {
  const tool = getToolName(part);
  const request = part.toolMetadata?.request as { kind: string; question: string };
  function answer(form: FormData) {
    void chat.addToolOutput({ tool, toolCallId: part.toolCallId, output: form.get("answer") });
  }
  return (
    <form className="request" action={answer}>
      <span>{request.question}</span>
      <input
        name="answer"
        aria-label="Answer"
        type={request.kind === "secret" ? "password" : "text"}
        required
      />
      <button className="primary">Answer</button>
    </form>
  );
}

export function ToolCall({ part, chat }: Props) {
  const input = part.input as { command?: string } | undefined;
  const status = statusOf(part);
  // An output of the page's own is not shown until the Engine has taken it, since it may be a secret.
  const output = part.providerExecuted ? (part.errorText ?? part.output) : undefined;
  return (
    <section className="call">
      <div className="title">
        <b>{getToolName(part)}</b>
        <code>{input?.command ?? asText(input)}</code>
        <span className={`status ${status}`}>{status}</span>
      </div>
      {output !== undefined && <pre>{asText(output)}</pre>}
      {part.state === "approval-requested" && (
        <Approval id={part.approval.id} question={part.approval.requestReason} chat={chat} />
      )}
      {part.state === "input-available" && !part.providerExecuted && <Question part={part} chat={chat} />}
    </section>
  );
}
