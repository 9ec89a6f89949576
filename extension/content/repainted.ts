// This module puts the copy of a scanned image into its block, in any API's form, and the note for the model after it.

import type { Repainted } from "./context.ts";
import { type Fields, isFields, mapFields } from "./json.ts";
import { inFormOf } from "./opaque.ts";

const MEDIA_TYPES = new Set(["mimeType", "mime_type", "media_type"]);

// A block is mapped to one block, so its note waits here until the list around it is complete.
const notes = new WeakMap<object, Fields>();

/** Returns the block with the copy in the place of `bytes`. `note` is the text block to follow it. */
export function repaint(block: Fields, bytes: unknown, copy: Repainted, note: Fields): Fields {
  let replaced = false;
  const change = (value: unknown, key: string): unknown => {
    if (value === bytes) {
      replaced = true;
      return inFormOf(bytes, copy);
    }
    if (MEDIA_TYPES.has(key)) return copy.mimeType;
    // Bedrock names only the subtype.
    if (key === "format") return copy.mimeType.replace("image/", "");
    return isFields(value) ? mapFields(value, change) : value;
  };
  const repainted = { ...mapFields(block, change) };
  if (!replaced) throw new Error();
  if (copy.note) notes.set(repainted, note);
  return repainted;
}

/** Returns the blocks, with its note after each image that has one. */
export function withNotes(blocks: unknown[]): unknown[] {
  const noteOf = (block: unknown) => notes.get(block as object);
  return blocks.some(noteOf) ? blocks.flatMap((block) => (noteOf(block) ? [block, noteOf(block)] : [block])) : blocks;
}
