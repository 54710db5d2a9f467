import type { Reply, Wire } from "./model.ts";

type Content = string | { text?: string }[] | null | undefined;

function textOf(content: Content): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? "");
}

/** The tokens that every answer claims to have read. */
export const promptTokens = 2000;

interface ChatRequest {
  messages: { role: string; content: Content }[];
  tools?: { function: { name: string } }[];
}

/** The Chat Completions API, which Pi speaks. */
export const chatCompletions: Wire = {
  path: "/v1/chat/completions",
  read(body) {
    const { messages, tools = [] } = body as ChatRequest;
    return {
      entries: messages.map(({ role, content }) => ({ role: role === "developer" ? "system" : role, text: textOf(content) })),
      tools: tools.map((tool) => tool.function.name),
    };
  },
  write(reply, serial) {
    const usage = { prompt_tokens: promptTokens, completion_tokens: 0, total_tokens: promptTokens };
    const chunks = [
      { choices: [{ index: 0, delta: { role: "assistant", ...chatDelta(reply, serial) } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: "text" in reply ? "stop" : "tool_calls" }], usage },
    ];
    return [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"];
  },
};

function chatDelta(reply: Reply, serial: number): object {
  if ("text" in reply) return { content: reply.text };
  const call = { name: reply.tool, arguments: JSON.stringify(reply.input) };
  return { tool_calls: [{ index: 0, id: `call_${serial}`, type: "function", function: call }] };
}

interface ResponsesRequest {
  input: { type: string; role?: string; content?: Content; output?: Content }[];
  tools?: { name?: string; type: string }[];
}

/** The Responses API, which Codex speaks. */
export const responses: Wire = {
  path: "/v1/responses",
  // In a terminal, Codex asks for a title for the session.
  isAside: (call) => call.tools.length === 0,
  read(body) {
    const { input, tools = [] } = body as ResponsesRequest;
    return {
      entries: input.map((item) => ({
        role: item.role ?? (item.type.endsWith("_output") ? "tool" : "assistant"),
        text: textOf(item.content ?? item.output),
      })),
      tools: tools.map((tool) => tool.name ?? tool.type),
    };
  },
  write(reply, serial) {
    const id = `response_${serial}`;
    const usage = { input_tokens: promptTokens, output_tokens: 0, total_tokens: promptTokens };
    return [
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item: responseItem(reply, `call_${Date.now()}_${serial}`) },
      { type: "response.completed", response: { id, usage } },
    ].map((event) => JSON.stringify(event));
  },
};

function responseItem(reply: Reply, id: string): object {
  if ("text" in reply) return { type: "message", role: "assistant", content: [{ type: "output_text", text: reply.text }] };
  // A patch is free text, not JSON.
  if ("patch" in reply.input) return { type: "custom_tool_call", call_id: id, name: reply.tool, input: reply.input.patch };
  return { type: "function_call", call_id: id, name: reply.tool, namespace: reply.namespace, arguments: JSON.stringify(reply.input) };
}
