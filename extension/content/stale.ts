// This module drops signed thinking whose prefix has changed. The prefix is all that was sent before the block: the
// system prompt, the tools and each earlier block. Newer Claude models sign it too, and reject a request in which it
// differs, on every retry.
//
// Each reply is saved with a hash of each such block and its prefix. The block goes back only if the request, as far as
// it has been built, gives that hash again. A dropped block is thus part of no later prefix.

import { createHash } from "node:crypto";
import * as ai from "@earendil-works/pi-ai";
import { type Fields, isFields } from "./json.ts";
import { type Model, takesLaterSystemMessages } from "./model.ts";
import { hashOf } from "./opaque.ts";
import { contentField, SAID } from "./said.ts";
import { signatureOf, signsItsPrefix } from "./signatures.ts";

// Anthropic's error for a signature that does not hold, which some gateways quote.
const REJECTED = /Invalid `?signature`? in `?thinking`? block/;

/** The record that a reply carries. It is saved in session files, so its field names must not change. */
interface Prefixes {
  v: 1;
  /** The hash of each block in this reply that signs its prefix, together with that prefix. */
  signed: string[];
  /** The hashes of earlier replies' blocks that this reply's request was the first to drop. They stay dropped. */
  dropped: string[];
}

/** A context without its stale thinking. */
export interface Pruned {
  context: Fields;
  /** Returns the fields to save with the reply to this context, given that reply as the model wrote it. */
  recordFor(reply: Fields): Fields;
}

/** `context` is the masked copy that is about to be sent. `saved` has its messages as Pi keeps them, with the records. */
export function withoutStaleThinking(context: Fields, saved: Fields[], model: Model): Pruned {
  const unmatched = livePrefixes(saved);
  const prefix = new Prefix(headOf(context, model));
  const messages = (context.messages as Fields[]).map((message) => {
    const { role, content, stopReason } = message;
    if (role !== "assistant" || !Array.isArray(content)) {
      if (role !== "system" || takesLaterSystemMessages(model)) prefix.add(givenPart(message));
      return message;
    }
    // Pi does not send a reply that did not end.
    if (stopReason === "error" || stopReason === "aborted") return message;
    const kept = content.filter((block) => {
      if (signsItsPrefix(block, message) && !unmatched.delete(prefix.hashWith(block))) return false;
      prefix.add(saidPart(block));
      return true;
    });
    return kept.length === content.length ? message : { ...message, content: kept };
  });
  return {
    context: { ...context, messages },
    recordFor(reply) {
      // Pi gives no model another's thinking, so that may still hold when the user switches back.
      const dropped = [...unmatched].filter(([, author]) => author === reply.model).map(([hash]) => hash);
      const record: Prefixes = { v: 1, signed: [], dropped };
      for (const block of reply.content as unknown[]) {
        if (signsItsPrefix(block, reply)) record.signed.push(prefix.hashWith(block));
        prefix.add(saidPart(block));
      }
      return record.signed.length || record.dropped.length ? { [SAID]: record } : {};
    },
  };
}

/**
 * Returns the hashes under which a block may still go back, each with the model that wrote it. A reply that an earlier
 * release saved has none, since nothing tells what was sent before it.
 */
function livePrefixes(messages: Fields[]): Map<string, unknown> {
  const live = new Map<string, unknown>();
  for (const reply of messages.filter(({ role }) => role === "assistant")) {
    const record = reply[SAID] as Prefixes | undefined;
    if (record?.v === 1) {
      for (const hash of record.dropped) live.delete(hash);
      for (const hash of record.signed) live.set(hash, reply.model);
    }
    // The provider has seen a change that the context does not show, such as another extension's edit of the payload.
    if (REJECTED.test(String(reply.errorMessage))) live.clear();
  }
  return live;
}

/** A running hash. It does its work only when asked, so a model that signs no prefix costs nothing. */
class Prefix {
  private readonly state = createHash("sha256");
  private readonly waiting: (() => unknown)[];

  constructor(head: () => unknown) {
    this.waiting = [head];
  }

  add(part: () => unknown): void {
    this.waiting.push(part);
  }

  /** The hash of all that has been added, and of the signed block that is to follow it. */
  hashWith(block: unknown): string {
    for (const part of this.waiting.splice(0)) this.state.update(JSON.stringify(part()));
    return this.state
      .copy()
      .update(String(signatureOf(block as Fields)))
      .digest("base64url")
      .slice(0, 16);
  }
}

/** What the provider gets before the first message. A Pi that lacks these functions has no system messages either. */
function headOf({ systemPrompt, tools, messages }: Fields, model: Model): () => unknown {
  const inPlace = takesLaterSystemMessages(model);
  return () => [
    systemPrompt,
    tools,
    inPlace || ai.getCurrentSystemPrompt?.(messages as never),
    (inPlace && model.compat?.supportsMidConvoToolChanges) || ai.getCurrentTools?.(messages as never),
  ];
}

/** What the provider gets of a message that is not the model's own. */
function givenPart({ role, content, sections, toolsAdded, toolsRemoved, toolCallId, isError }: Fields): () => unknown {
  const brief = (block: unknown) => (isFields(block) && block.type === "image" ? hashOf(block.data) : block);
  return () => {
    const blocks = Array.isArray(content) ? content.map(brief) : content;
    return [role, blocks, sections, toolsAdded, toolsRemoved, toolCallId, isError];
  };
}

/** What the provider gets of one block of a reply. Signed thinking goes back unchanged or not at all. */
function saidPart(block: unknown): () => unknown {
  return () => {
    if (!isFields(block)) return [block];
    const words = (block.type === "thinking" && signatureOf(block)) || block[contentField(block) ?? ""];
    return [block.type, block.id, block.name, words];
  };
}
