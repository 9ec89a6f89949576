// Walks Pi's context: shows a visitor its content, and gives the model its own words back.

import { type Fields, isFields, mapData, mapFields } from "./json.ts";
import { isNames, listed, mapBlock, mapContent, mapKey, messageShape, type Walk } from "./protocol.ts";
import { contentField, SAID, wordsOf } from "./said.ts";
import { ATTACHMENTS, REPLY_BLOCKS, type Shape, TEXT, UNKNOWN_BLOCK } from "./shapes.ts";
import { signatureField, signatureOf, textsInSignature, withoutSignatures } from "./signatures.ts";

/** What becomes of each part. A request is walked twice: once to collect its texts, and once to replace them. */
export interface Visitor {
  /** The id of the conversation key, under which the model's own words were recorded. */
  key: string;
  /** Masking is off, so only what a signature covers is replayed as the model said it. */
  off?: boolean;
  text(text: string, fromModel: boolean): string;
  /** The text to send in place of an attachment that may not go. Its name is a hash of all its bytes. */
  attachment(name: string): string | undefined;
  /** The model has spoken: what came before is history. */
  replied?(): void;
  /** Masking is off, yet a block goes out in the model's own words, which hold placeholders. */
  replayed?(): void;
}

// Some APIs post the whole context, so what no model needs is left out.
const LOCAL = new Set(["details", "structuredContent", "nestedCalls", "diagnostics"]);

export function mapContext(context: object, visitor: Visitor): Fields {
  const walk = walkOf(visitor, false);
  const mapped = mapFields(context as Fields, (value, key) => {
    if (key === "messages" && Array.isArray(value)) return value;
    if (key === "tools") return mapContent(value, "tools", walk);
    if ((key === "input" || key === "images") && Array.isArray(value))
      return value.map((block) => mapGivenBlock(block, walk));
    if (key === "questions" && isFields(value))
      return mapFields(value, (question) => mapContent(question, UNKNOWN_BLOCK, walk), walk.change);
    return mapData(value, walk.change);
  });
  if (!Array.isArray(mapped.messages)) return { ...mapped };
  const history = new History(visitor);
  return { ...mapped, messages: mapped.messages.map((message) => history.map(message)) };
}

/** Maps the messages of one request. They must come in order, since a tool's result depends on its call. */
export class History {
  private readonly visitor: Visitor;
  private readonly given: Walk;
  private readonly spoken: Walk;
  /** The new ids of the latest reply's calls, by their old ones. */
  private readonly renamed = new Map<unknown, unknown>();
  /** For the latest reply's calls whose arguments were not JSON: Pi's error as it shows it, and as it first was. */
  private readonly errors = new Map<unknown, { shown: string; said: string }>();

  constructor(visitor: Visitor) {
    this.visitor = visitor;
    this.given = walkOf(visitor, false);
    this.spoken = walkOf(visitor, true);
  }

  map(message: Fields): Fields {
    const fromModel = message.role === "assistant";
    const walk = fromModel ? this.spoken : this.walkFor(message.toolCallId);
    const shape = messageShape(message);
    const mapped: Fields = {};
    for (const key in message) {
      const value = message[key];
      if (shape[key] === "name" && isNames(value)) mapped[key] = value;
      else if (LOCAL.has(key)) continue;
      else if (key === "content" && Array.isArray(value))
        mapped[key] = fromModel ? this.mapReply(value) : value.map((block) => mapGivenBlock(block, walk));
      else if (key === "sections" && isFields(value))
        mapped[key] = mapFields(value, (text) => mapData(text, walk.change));
      else mapped[mapKey(key, shape, walk)] = mapContent(value, key === "content" ? key : listed(shape, key), walk);
    }
    if (this.renamed.has(message.toolCallId)) mapped.toolCallId = this.renamed.get(message.toolCallId);
    if (fromModel && message.stopReason !== "error") this.visitor.replied?.();
    return mapped;
  }

  /** The result of a call that was not JSON quotes the model, so it goes back in the model's own words. */
  private walkFor(callId: unknown): Walk {
    const error = this.errors.get(callId);
    if (!error) return this.given;
    const { shown, said } = error;
    const change = (text: string) =>
      text.includes(shown) ? this.spoken.change(text.split(shown).join(said)) : this.given.change(text);
    return { ...this.given, change };
  }

  private mapReply(blocks: unknown[]): unknown[] {
    if (this.renamed.size) this.renamed.clear();
    if (this.errors.size) this.errors.clear();
    const changed = new Set<unknown>();
    const mapped = blocks.map((block) => {
      const shape = isFields(block) && listed(REPLY_BLOCKS, block.type);
      return shape ? this.mapWords(block, shape, changed) : mapGivenBlock(block, this.spoken);
    });
    if (!changed.size) return mapped;
    const kept = withoutSignatures(mapped, changed);
    kept.forEach((block, index) => {
      const { id } = (mapped[index] ?? {}) as Fields;
      if (isFields(block) && block.id !== id) this.renamed.set(id, block.id);
    });
    return kept.filter((block) => block !== undefined);
  }

  /** Adds the mapped block to `changed` if a signature over it would no longer hold. */
  private mapWords(block: Fields, shape: Shape, changed: Set<unknown>): Fields {
    const { visitor, spoken } = this;
    const field = contentField(block) as string;
    const signature = signatureOf(block);
    const words = signature || !visitor.off ? wordsOf(block, visitor.key) : { content: block[field], exact: true };
    if (visitor.off && words.content !== block[field]) visitor.replayed?.();
    if (field === "argumentsError")
      this.errors.set(block.id, { shown: String(block[field]), said: String(words.content) });
    const mapped: Fields = {};
    for (const key in block) {
      if (key === field) mapped[key] = mapData(words.content, spoken.change);
      else if (key === signatureField(block) && typeof block[key] === "string") mapped[key] = block[key];
      else if (key !== SAID) mapped[mapKey(key, shape, spoken)] = mapContent(block[key], listed(shape, key), spoken);
    }
    const revealing = signature ? textsInSignature(signature).filter((text) => spoken.change(text) !== text) : [];
    // Redacted thinking is all in its signature, which does not cover the label that stands for it.
    const labelOnly = block.type === "thinking" && block.redacted === true;
    if (revealing.length || !(labelOnly || (words.exact && mapped[field] === words.content))) changed.add(mapped);
    return mapped;
  }
}

function walkOf(visitor: Visitor, fromModel: boolean): Walk {
  return { change: (text) => visitor.text(text, fromModel), attachment: (name) => visitor.attachment(name) };
}

/** Outside the model's own words, only a block's type and an attachment's bytes are protocol. */
function mapGivenBlock(block: unknown, walk: Walk): unknown {
  if (!isFields(block)) return mapData(block, walk.change);
  // Most blocks of a long history are of this kind, and every turn walks them all.
  if (block.type === "text" && typeof block.text === "string" && Object.keys(block).length === 2)
    return { type: "text", text: walk.change(block.text) };
  return mapBlock(block, block.type === "text" ? TEXT : (listed(ATTACHMENTS, block.type) ?? UNKNOWN_BLOCK), walk);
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
