// Which parts of a request are content, and which belong to the protocol.

import { type Fields, isFields, mapData, mapFields, mapItems, mapSchema } from "./json.ts";
import { contentField, SAID, wordsOf } from "./said.ts";

/** What becomes of each part. A request is walked twice: once to collect its texts, and once to replace them. */
export interface Visitor {
  /** The id of the conversation key, under which the model's own words were recorded. */
  key: string;
  /** Masking is off, so only what a signature covers is replayed as the model said it. */
  off?: boolean;
  text(text: string, fromModel: boolean): string;
  /** The text to send in place of an attachment that may not go. */
  attachment(name: string): string | undefined;
  /** The model has spoken: what came before is history. */
  replied?(): void;
  /** Masking is off, yet a block goes out in the model's own words, which hold placeholders. */
  replayed?(): void;
}

const ATTACHMENTS = new Set(["image", "audio", "video", "file", "document"]);
const SIGNATURES = ["textSignature", "thinkingSignature", "thoughtSignature"];
const BLOCK_PROTOCOL = new Set(["type", "id", "name", "namespace", "redacted", ...SIGNATURES]);
const MESSAGE_PROTOCOL = new Set([
  ...["role", "timestamp", "durationMs", "toolCallId", "toolName", "isError", "usage", "api", "provider", "model"],
  ...["responseModel", "responseId", "providerThinkingLevel", "thinkingLevel", "stopReason", "rawStopReason"],
  ...["endTurn", "deferred", "toolsRemoved", "addedToolNames", "customType"],
]);
// Some APIs post the whole context, so what no model needs is left out.
const LOCAL = new Set(["details", "structuredContent", "nestedCalls", "diagnostics"]);

export function mapContext(context: object, visitor: Visitor): Fields {
  const change = (text: string) => visitor.text(text, false);
  const mapped = mapFields(context as Fields, (value, key) => {
    if (key === "messages" && Array.isArray(value)) return value;
    if (key === "tools" && Array.isArray(value)) return mapTools(value, visitor);
    if ((key === "input" || key === "images") && Array.isArray(value)) return mapBlocks(value, visitor, false);
    if (key === "questions" && isFields(value))
      return mapFields(value, (question) => mapTyped(question, visitor), change);
    return mapData(value, change);
  });
  const { messages } = mapped;
  return Array.isArray(messages) ? { ...mapped, messages: messages.map((m) => mapMessage(m, visitor)) } : { ...mapped };
}

export function mapMessage(message: Fields, visitor: Visitor): Fields {
  const fromModel = message.role === "assistant";
  const change = (text: string) => visitor.text(text, fromModel);
  const mapped: Fields = {};
  for (const key in message) {
    const value = message[key];
    if (MESSAGE_PROTOCOL.has(key)) mapped[key] = value;
    else if (key === "content" && Array.isArray(value)) mapped[key] = mapBlocks(value, visitor, fromModel);
    else if (key === "toolsAdded" && Array.isArray(value)) mapped[key] = mapTools(value, visitor);
    else if (key === "sections" && isFields(value)) mapped[key] = mapFields(value, (text) => mapData(text, change));
    else if (!LOCAL.has(key)) mapped[key] = mapData(value, change);
  }
  if (fromModel && message.stopReason !== "error") visitor.replied?.();
  return mapped;
}

function mapTools(tools: Fields[], visitor: Visitor): Fields[] {
  const change = (text: string) => visitor.text(text, false);
  return mapItems(tools, (tool) =>
    mapFields(tool, (value, key) => (key === "name" ? value : mapSchema(value, change))),
  );
}

function mapTyped(value: unknown, visitor: Visitor, fromModel = false): unknown {
  const change = (text: string) => visitor.text(text, fromModel);
  if (!isFields(value)) return mapData(value, change);
  return mapFields(
    value,
    (field, key) => (key === "type" ? field : mapData(field, change)),
    (key) => (key === "type" ? key : change(key)),
  );
}

function mapBlocks(blocks: unknown[], visitor: Visitor, fromModel: boolean): unknown[] {
  const mapped: unknown[] = [];
  for (const block of blocks) {
    const result = mapBlock(block, visitor, fromModel);
    if (result !== undefined) mapped.push(result);
  }
  return mapped;
}

function mapBlock(block: unknown, visitor: Visitor, fromModel: boolean): unknown {
  if (!isFields(block)) return mapTyped(block, visitor, fromModel);
  if (block.type === "text" && typeof block.text === "string" && Object.keys(block).length === 2) {
    return { type: "text", text: visitor.text(block.text, fromModel) };
  }
  if (contentField(block)) return mapKnownBlock(block, visitor, fromModel);
  const instead = ATTACHMENTS.has(String(block.type)) ? visitor.attachment(fingerprint(block)) : undefined;
  // The rest is walked either way, since both walks have to meet the same texts.
  const mapped =
    block.type === "image"
      ? { type: "image", data: block.data, mimeType: block.mimeType }
      : mapTyped(block, visitor, fromModel);
  return instead === undefined ? mapped : { type: "text", text: instead };
}

function mapKnownBlock(block: Fields, visitor: Visitor, fromModel: boolean): Fields | undefined {
  const field = contentField(block) as string;
  const change = (text: string) => visitor.text(text, fromModel);
  const signed = SIGNATURES.some((signature) => block[signature]);
  const words =
    fromModel && (signed || !visitor.off) ? wordsOf(block, visitor.key) : { content: block[field], exact: true };
  if (visitor.off && words.content !== block[field]) visitor.replayed?.();
  const mapped: Fields = {};
  for (const key in block) {
    if (key === field) mapped[key] = block.redacted ? block[key] : mapData(words.content, change);
    else if (BLOCK_PROTOCOL.has(key)) mapped[key] = block[key];
    else if (key !== SAID) mapped[key] = mapData(block[key], change);
  }
  if (!signed || block.redacted || (words.exact && mapped[field] === words.content)) return mapped;
  // A provider rejects a signature over other words, and signed thinking without its signature.
  for (const signature of SIGNATURES) delete mapped[signature];
  return block.type === "thinking" ? undefined : mapped;
}

function fingerprint(block: Fields): string {
  const data = typeof block.data === "string" ? block.data : JSON.stringify(block);
  const samples = [1, 2, 3, 4].map((part) =>
    data.slice(Math.max(0, (data.length * part) / 4 - 24), (data.length * part) / 4),
  );
  return `${data.length}:${samples.join("")}`;
}

/** Adds a paragraph to the system prompt, wherever this Pi keeps it. */
export function withGuidance(context: Fields, guidance: string): Fields {
  const [first, ...rest] = context.messages as Fields[];
  if (first?.role !== "system") {
    return { ...context, systemPrompt: [context.systemPrompt, guidance].filter(Boolean).join("\n\n") };
  }
  const sections = { ...(first.sections as Fields | undefined), pimask: guidance };
  return { ...context, messages: [{ ...first, sections }, ...rest] };
}
