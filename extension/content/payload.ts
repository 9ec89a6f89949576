// This module walks a payload, which is a request in a provider's own form. That is needed in two cases: when another
// extension has added to a masked request, and when a request did not pass the gate at all.

import type { Visitor } from "./context.ts";
import { maskAroundNote } from "./note.ts";
import { hashOf, inFormOf, isFile } from "./opaque.ts";
import { mapContent } from "./protocol.ts";
import { PAYLOAD } from "./shapes.ts";

export function sameTexts(before: string[], after: string[]): boolean {
  return before.length === after.length && before.every((text, index) => text === after[index]);
}

/** Shows the visitor a payload's attachments, and its content except the texts in `alreadyMasked` and the note. */
export function mapPayload(payload: unknown, visitor: Visitor, alreadyMasked = new Set<string>(), note = ""): unknown {
  return mapContent(payload, PAYLOAD, {
    change(text) {
      if (alreadyMasked.has(text)) return text;
      if (!isFile(text)) return maskAroundNote(text, note, (rest) => visitor.text(rest, false));
      const replacement = visitor.attachment(hashOf(text), text) ?? text;
      return typeof replacement === "string" ? replacement : String(inFormOf(text, replacement));
    },
    attachment: (name, bytes) => visitor.attachment(name, bytes),
  });
}
