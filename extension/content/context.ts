// This module walks Pi's context, which is a request before it takes any provider's form. It shows a Visitor each piece
// of content, and builds a copy from what the visitor returns. Earlier replies go back in the model's own words,
// because signatures and prompt caches break on one changed byte.

import { type Fields, isFields, isTooDeep, mapData, mapFields } from "./json.ts";
import { isNames, listed, mapBlock, mapContent, mapKey, messageShape, type Walk } from "./protocol.ts";
import { withNotes } from "./repainted.ts";
import { contentField, SAID, wordsOf } from "./said.ts";
import { ATTACHMENTS, REPLY_BLOCKS, type Shape, TEXT, UNKNOWN_BLOCK } from "./shapes.ts";
import { signatureField, signatureOf, textsInSignature, withoutSignatures } from "./signatures.ts";

/** The copy of an image that may be sent, and what the model is told about it, which may be nothing. */
export interface Repainted {
  data: string;
  mimeType: string;
  note: string;
}

/** Who wrote a text, where that is known. The name model reads all of a prompt, and nothing of a reply. */
export type Author = "user" | "model";

/**
 * Decides what becomes of each part of a request. A request is walked twice, with one visitor that collects its texts
 * and then with one that replaces them.
 */
export interface Visitor {
  /** The id of the conversation key, under which the model's own words were recorded. */
  keyId: string;
  /** Is true when masking is off. Only signed blocks then go back in the model's own words. */
  off?: boolean;
  /** Returns the text to send in place of this one. */
  text(text: string, mayHoldPlaceholders: boolean, author?: Author): string;
  /** Returns the text or image to send for an attachment, or undefined if it may go. `name` is a hash of its bytes. */
  attachment(name: string, bytes: unknown): string | Repainted | undefined;
  /** Is called right after `text`, if that text is what this command has printed. */
  printed?(command: string): void;
  /** Is called after each reply of the model. All the texts up to there have been sent before. */
  replied?(): void;
  /** Is called when masking is off, yet a block goes out in the model's own words, which hold placeholders. */
  replayed?(): void;
}

// These fields of a message are for Pi or pimask alone. Some APIs post the whole context, so the copy lacks them.
const LOCAL: ReadonlySet<string> = new Set(["details", "structuredContent", "nestedCalls", "diagnostics", SAID]);

/** Returns a copy of a context, with its content replaced by the visitor. */
export function mapContext(context: object, visitor: Visitor): Fields {
  const walk = walkOf(visitor);
  const mapped = mapFields(context as Fields, (value, key) => {
    if (key === "messages" && Array.isArray(value)) return value;
    if (key === "tools") return mapContent(value, "tools", walk);
    if ((key === "input" || key === "images") && Array.isArray(value))
      return withNotes(value.map((block) => mapGivenBlock(block, walk)));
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
  /** The walk for the user's messages. */
  private readonly typed: Walk;
  /** The walk for whatever else the model is given, such as tool results. */
  private readonly given: Walk;
  /** The walk for what the model wrote, which may hold placeholders. */
  private readonly spoken: Walk;
  /** Maps the old id of a call in the latest reply to its new one, so that the call's result can be renamed too. */
  private readonly renamed = new Map<unknown, unknown>();
  /**
   * When a call's arguments were not JSON, Pi's error quotes them. For each such call of the latest reply, this holds
   * the error as it was restored (`shown`) and with the model's own words (`said`).
   */
  private readonly errors = new Map<unknown, { shown: string; said: string }>();
  /** The commands that the latest reply ran, by the id of their call. Some providers give several calls one id. */
  private commands: [id: unknown, command: string][] = [];

  constructor(visitor: Visitor) {
    this.visitor = visitor;
    this.typed = walkOf(visitor, "user");
    this.given = walkOf(visitor);
    this.spoken = walkOf(visitor, "model");
  }

  map(message: Fields): Fields {
    const isReply = message.role === "assistant";
    const walk = isReply ? this.spoken : message.role === "user" ? this.typed : this.walkFor(message.toolCallId);
    const shape = messageShape(message);
    const mapped: Fields = {};
    for (const key in message) {
      const value = message[key];
      if (shape[key] === "name" && isNames(value)) mapped[key] = value;
      else if (LOCAL.has(key)) continue;
      else if (key === "content" && Array.isArray(value))
        mapped[key] = isReply ? this.mapReply(value) : withNotes(value.map((block) => mapGivenBlock(block, walk)));
      else if (key === "sections" && isFields(value))
        mapped[key] = mapFields(value, (text) => mapData(text, walk.change));
      else mapped[mapKey(key, shape, walk)] = mapContent(value, key === "content" ? key : listed(shape, key), walk);
    }
    if (this.renamed.has(message.toolCallId)) mapped.toolCallId = this.renamed.get(message.toolCallId);
    if (isReply && message.stopReason !== "error") this.visitor.replied?.();
    return mapped;
  }

  /** The result of a call that was not JSON quotes the model, so it goes back in the model's own words. */
  private walkFor(callId: unknown): Walk {
    const error = this.errors.get(callId);
    if (!error) return this.printedBy(callId);
    const { shown, said } = error;
    const change = (text: string) =>
      text.includes(shown) ? this.spoken.change(text.split(shown).join(said)) : this.given.change(text);
    return { ...this.given, change };
  }

  /** A command can say that its output is a secret, so the visitor is told which command a result comes from. */
  private printedBy(callId: unknown): Walk {
    const { visitor, given, commands } = this;
    if (!visitor.printed || !commands.length || callId === undefined) return given;
    const change = (text: string) => {
      const changed = given.change(text);
      for (const [id, command] of commands) if (id === callId) visitor.printed?.(command);
      return changed;
    };
    return { ...given, change };
  }

  private mapReply(blocks: unknown[]): unknown[] {
    this.renamed.clear();
    this.errors.clear();
    this.commands = [];
    for (const block of blocks) {
      if (isFields(block) && isFields(block.arguments) && typeof block.arguments.command === "string")
        this.commands.push([block.id, block.arguments.command]);
    }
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

  /**
   * Maps one block of a reply, starting from the model's own words. The result is added to `changed` if a signature
   * over the block would no longer hold.
   */
  private mapWords(block: Fields, shape: Shape, changed: Set<unknown>): Fields {
    const { visitor, spoken } = this;
    const field = contentField(block) as string;
    const signature = signatureOf(block);
    let words = signature || !visitor.off ? wordsOf(block, visitor.keyId) : { content: block[field], exact: true };
    if (visitor.off && words.content !== block[field]) visitor.replayed?.();
    // Such a call was refused. If its arguments stayed in the history, they would block every later request.
    if (field === "arguments" && isTooDeep(words.content)) words = { content: {}, exact: false };
    if (field === "argumentsError")
      this.errors.set(block.id, { shown: String(block[field]), said: String(words.content) });
    const mapped: Fields = {};
    for (const key in block) {
      if (key === field) mapped[key] = mapData(words.content, spoken.change);
      else if (key === signatureField(block) && typeof block[key] === "string") mapped[key] = block[key];
      else if (key !== SAID) mapped[mapKey(key, shape, spoken)] = mapContent(block[key], listed(shape, key), spoken);
    }
    const revealing = signature ? textsInSignature(signature).filter((text) => spoken.change(text) !== text) : [];
    // Redacted thinking is stored wholly in its signature. Its visible text is a mere label, which is not signed.
    const labelOnly = block.type === "thinking" && block.redacted === true;
    const asSigned = labelOnly || (words.exact && mapped[field] === words.content);
    if (revealing.length || !asSigned) changed.add(mapped);
    return mapped;
  }
}

function walkOf(visitor: Visitor, author?: Author): Walk {
  return {
    change: (text) => visitor.text(text, author === "model", author),
    attachment: (name, bytes) => visitor.attachment(name, bytes),
  };
}

/** Maps a block that is not the model's own words. Only its type and an attachment's bytes are protocol. */
function mapGivenBlock(block: unknown, walk: Walk): unknown {
  if (!isFields(block)) return mapData(block, walk.change);
  // Plain text blocks take a short cut, since they make up most of a history and every turn walks them all.
  if (block.type === "text" && typeof block.text === "string" && Object.keys(block).length === 2)
    return { type: "text", text: walk.change(block.text) };
  return mapBlock(block, block.type === "text" ? TEXT : (listed(ATTACHMENTS, block.type) ?? UNKNOWN_BLOCK), walk);
}
