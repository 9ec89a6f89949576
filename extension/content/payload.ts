// Walks a provider's payload: one that other extensions have added to, or one that did not pass the gate.

import type { Visitor } from "./context.ts";
import { hashOf, isFile } from "./opaque.ts";
import { mapContent } from "./protocol.ts";
import { PAYLOAD } from "./shapes.ts";

export function sameTexts(before: string[], after: string[]): boolean {
  return before.length === after.length && before.every((text, index) => text === after[index]);
}

/** Shows the visitor all the attachments of a payload, and all its content except the texts in `old`. */
export function mapPayload(payload: unknown, visitor: Visitor, old = new Set<string>()): unknown {
  return mapContent(payload, PAYLOAD, {
    change(text) {
      if (old.has(text)) return text;
      return isFile(text) ? (visitor.attachment(hashOf(text)) ?? text) : visitor.text(text, false);
    },
    attachment: (name) => visitor.attachment(name),
  });
}
