// Finds the text that other extensions add to a provider's payload, after the context has been masked.

import type { Visitor } from "./context.ts";
import { isFields, mapFields, mapItems } from "./json.ts";

const PROTOCOL = /^(?:role|type|content|text|name|id)$/;
const IMAGE_BYTES = /^(?:data:image\/[\w.+-]+;base64,|iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)/;

export function sameTexts(before: string[], after: string[]): boolean {
  return before.length === after.length && before.every((text, index) => text === after[index]);
}

/** Shows the visitor all the content of a payload, except the texts in `old`. */
export function mapPayload(payload: unknown, visitor: Visitor, old = new Set<string>()): unknown {
  const added = (text: string) => {
    if (old.has(text)) return text;
    return IMAGE_BYTES.test(text) ? (visitor.attachment(text) ?? text) : visitor.text(text, false);
  };
  const walk = (item: unknown): unknown => {
    if (typeof item === "string") return added(item);
    if (typeof item === "number") {
      const text = added(String(item));
      return String(Number(text)) === text ? Number(text) : text;
    }
    if (Array.isArray(item)) return mapItems(item, walk);
    if (!isFields(item)) return item;
    // A word in a protocol field is the protocol's. Anything longer that an extension put there is content.
    const isTerm = (key: string, field: unknown) =>
      (key === "role" || key === "type") && typeof field === "string" && /^[a-z_]{1,24}$/.test(field);
    return mapFields(
      item,
      (field, key) => (isTerm(key, field) ? field : walk(field)),
      (key) => (PROTOCOL.test(key) ? key : added(key)),
    );
  };
  return walk(payload);
}
