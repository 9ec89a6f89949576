// Finds the text that other extensions add to a provider's payload, after the context has been masked.

import { type Change, isFields, mapFields, mapItems } from "./json.ts";

const PROTOCOL = /^(?:role|type|content|text|name|id)$/;
const IMAGE_BYTES = /^(?:data:image\/[\w.+-]+;base64,|iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)/;

export function sameTexts(before: string[], after: string[]): boolean {
  return before.length === after.length && before.every((text, index) => text === after[index]);
}

/** Changes the texts that are not among the old ones. */
export function mapAdded(value: unknown, old: Set<string>, change: Change): unknown {
  const added = (text: string) => (old.has(text) || IMAGE_BYTES.test(text) ? text : change(text));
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
  return walk(value);
}
