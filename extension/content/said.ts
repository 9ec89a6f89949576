// A restored block keeps what the model said, so that the model gets its own words back, also after a resume.

import { createHash } from "node:crypto";
import { type Fields, parsed } from "./json.ts";

export const SAID = "pimask";

/** Saved in session files. */
interface Said {
  v: 1;
  key: string;
  said: unknown;
  /** The hash of the restored content. If that has been edited since, `said` is out of date. */
  shown: string;
  /** The same for the values alone: Pi's edit tool rearranges arguments that came in an odd shape. */
  values?: string;
}

const FIELDS = new Map([
  ["text", "text"],
  ["thinking", "thinking"],
  ["toolCall", "arguments"],
]);

/** The field that holds the model's words. Arguments that were not JSON are kept only in the text of Pi's error. */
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

export function restoredBlock(block: Fields, content: unknown, key: string): Fields {
  const field = contentField(block) as string;
  const said: Said = { v: 1, key, said: block[field], shown: digest(content) };
  if (block.type === "toolCall") said.values = digest(leaves(content).sort());
  return { ...block, [field]: content, [SAID]: said };
}

/** The content to replay, and whether it is exactly what the model said. */
export function wordsOf(block: Fields, key: string): { content: unknown; exact: boolean } {
  const content = block[contentField(block) as string];
  const record = block[SAID] as Said | undefined;
  if (!record) return { content, exact: true };
  const current = record.shown === digest(content) || record.values === digest(leaves(content).sort());
  const usable = record.v === 1 && record.key === key && current;
  return usable ? { content: record.said, exact: true } : { content, exact: false };
}
