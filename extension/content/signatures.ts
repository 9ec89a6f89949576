// This module keeps a reply acceptable to its provider after masking has changed words that the provider signed. A
// signature that no longer holds would get the request rejected, and each provider has its own rules for leaving one
// out.

import { type Fields, isFields, parsed } from "./json.ts";
import { memoized } from "./memo.ts";
import { isNames, mapContent } from "./protocol.ts";

const SIGNATURE_FIELDS = new Map([
  ["text", "textSignature"],
  ["thinking", "thinkingSignature"],
  ["toolCall", "thoughtSignature"],
]);
// For the completions API, Pi notes in place of a signature which field the thinking came in. That signs nothing.
const FIELD_NAME = /^reasoning(?:_content|_text)?$/;
// Gemini rejects a call of the current turn that has no signature, and takes this in its place.
const UNSIGNED = "skip_thought_signature_validator";
const GEMINI = /^google-gemini-v\d+$/;
// Up to version 4, Claude signs only the thinking itself, and needs it back while it uses tools.
const OLDER_CLAUDE = /claude-(?:(?:opus|sonnet|haiku)-)?[34](?!\d)/i;
// These are served over Anthropic's API too. Some reject a tool call whose thinking is missing.
const OTHER_FAMILIES = /deepseek|gemini|gemma|glm|gpt|grok|kimi|mimo|minimax|mistral|nemotron|qwen/i;

export function signatureField(block: Fields): string | undefined {
  return SIGNATURE_FIELDS.get(block.type as string);
}

export function signatureOf(block: Fields): string | undefined {
  const signature = block[signatureField(block) ?? ""];
  return typeof signature === "string" && signature && !FIELD_NAME.test(signature) ? signature : undefined;
}

/**
 * Whether a block of a reply is thinking whose signature also covers all that was sent before it. A gateway may give
 * Claude any name, so an unknown model counts as Claude if it has Anthropic's API or its format of signature.
 */
export function signsItsPrefix(block: unknown, reply: Fields): boolean {
  if (!isFields(block) || block.type !== "thinking" || !signatureOf(block)) return false;
  const name = String(reply.model);
  if (/claude/i.test(name)) return !OLDER_CLAUDE.test(name);
  if (OTHER_FAMILIES.test(name)) return false;
  return reply.api === "anthropic-messages" || itemsIn(block).some(({ format }) => /^anthropic/.test(String(format)));
}

/** The readable text in a signature that came from a provider, such as the summary in a reasoning item. */
export const textsInSignature = memoized((signature: string): string[] => {
  const texts: string[] = [];
  const change = (text: string) => {
    texts.push(text);
    return text;
  };
  mapContent(signature, "signature", { change, attachment: () => undefined, fromProvider: true });
  return texts;
});

/**
 * Takes the signatures from the `changed` blocks of one reply, and from the blocks that depend on them.
 * Each block keeps its position, and one that cannot be sent without its signature becomes undefined.
 */
export function withoutSignatures(blocks: unknown[], changed: Set<unknown>): unknown[] {
  const objects = blocks.filter(isFields);
  const calls = new Set(objects.filter((block) => block.type === "toolCall" && changed.has(block)).map(({ id }) => id));
  const broken = (block: Fields) =>
    signatureOf(block) !== undefined && (changed.has(block) || geminiSignatures(block).some(({ id }) => calls.has(id)));
  const paired =
    objects.some(broken) && objects.some((block) => itemsIn(block).some(({ type }) => type === "reasoning"));
  return blocks.map((block) => {
    if (!isFields(block)) return block;
    if (paired) return unpaired(block);
    return broken(block) ? unsigned(block) : block;
  });
}

/** The items that Pi has stored as JSON in a block's signature. */
function itemsIn(block: Fields): Fields[] {
  return [parsed(signatureOf(block) ?? "")].flat().filter(isFields);
}

/** OpenRouter passes Gemini's signatures on as `reasoning_details`, each with the id of the call that it signs. */
function geminiSignatures(block: Fields): Fields[] {
  return itemsIn(block).filter(({ type, format }) => type === "reasoning.encrypted" && GEMINI.test(String(format)));
}

/** Returns a block without its signature, or with Gemini's substitute for one. Thinking that needs it is dropped. */
function unsigned(block: Fields): Fields | undefined {
  const { [signatureField(block) as string]: _, ...rest } = block;
  // Only what is protocol is copied, since anything else may be what holds the protected value.
  const details = geminiSignatures(block).map(({ type, id, format }, index) => {
    return { type, id: isNames(id) ? id : undefined, format, index, data: UNSIGNED };
  });
  if (block.type === "thinking") {
    return details.length ? { type: "thinking", thinking: "", thinkingSignature: JSON.stringify(details) } : undefined;
  }
  if (block.type !== "toolCall") return rest;
  if (details.length) return { ...rest, thoughtSignature: JSON.stringify(details[0]) };
  return itemsIn(block).length ? rest : { ...rest, thoughtSignature: UNSIGNED };
}

/**
 * OpenAI's Responses API rejects an item's id without the reasoning item before it, and a reasoning item without the
 * id after it. So a reply loses all its reasoning and all its item ids together, as it does when the model changes.
 */
function unpaired(block: Fields): Fields | undefined {
  if (block.type === "thinking") return undefined;
  const { [signatureField(block) ?? ""]: _, ...rest } = block;
  // Pi joins the call's id and the item's id with a bar.
  if (block.type === "toolCall") return { ...rest, id: String(block.id).split("|")[0] };
  const phase = itemsIn(block)[0]?.phase;
  const isPhase = phase === "commentary" || phase === "final_answer";
  return isPhase ? { ...rest, textSignature: JSON.stringify({ v: 1, id: "", phase }) } : rest;
}
