// This module keeps what the model said beside each restored block of a reply. Later requests can then give the model
// its own words back exactly, also after a resume, which signatures and prompt caches depend on.

import { createHash } from "node:crypto";
import { type Fields, parsed } from "./json.ts";

export const SAID = "pimask";

/** The record that a restored block carries. It is saved in session files, so its field names must not change. */
interface Said {
  v: 1;
  /** The id of the conversation key that the placeholders in `said` were issued under. */
  key: string;
  said: unknown;
  /** The hash of the restored content. If that has been edited since, `said` is out of date. */
  shown: string;
  /**
   * A hash of a tool call's values without their keys. It still matches after Pi's edit tool has rearranged arguments
   * that came in an odd shape.
   */
  values?: string;
}

const FIELDS = new Map([
  ["text", "text"],
  ["thinking", "thinking"],
  ["toolCall", "arguments"],
]);

/**
 * Names the field that holds the model's words. Pi keeps arguments that were not JSON only in the text of its error.
 */
export function contentField(block: Fields): string | undefined {
  if (block.type === "toolCall" && block.argumentsError) return "argumentsError";
  return FIELDS.get(block.type as string);
}

function digest(content: unknown): string {
  return createHash("sha256")
    .update(typeof content === "string" ? content : JSON.stringify(content ?? null))
    .digest("base64url")
    .slice(0, 16);
}

function leaves(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(leaves);
  const inner = typeof value === "string" ? parsed(value) : undefined;
  return inner === undefined ? [String(value)] : leaves(inner);
}

/** Returns the block with its restored content, and with a record of what the model said. */
export function restoredBlock(block: Fields, content: unknown, keyId: string): Fields {
  const field = contentField(block) as string;
  const said: Said = { v: 1, key: keyId, said: block[field], shown: digest(content) };
  if (block.type === "toolCall") said.values = digest(leaves(content).sort());
  return { ...block, [field]: content, [SAID]: said };
}

/** Returns the content to send back to the model, and whether it is exactly what the model said. */
export function wordsOf(block: Fields, keyId: string): { content: unknown; exact: boolean } {
  const content = block[contentField(block) as string];
  const record = block[SAID] as Said | undefined;
  if (!record) return { content, exact: true };
  const current = record.shown === digest(content) || record.values === digest(leaves(content).sort());
  const usable = record.v === 1 && record.key === keyId && current;
  return usable ? { content: record.said, exact: true } : { content, exact: false };
}
