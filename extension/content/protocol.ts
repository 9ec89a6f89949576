// This module decides what is content, which gets masked, and what is protocol, which must reach the provider
// unchanged. It serves Pi's context and a provider's payload alike. A value is protocol only if `shapes.ts` lists its
// place and it looks like what belongs there, so anything unknown is content.

import type { Visitor } from "./context.ts";
import {
  type Change,
  type Fields,
  isFields,
  MAX_DEPTH,
  mapData,
  mapFields,
  mapItems,
  mapSchema,
  parsed,
  TooDeep,
} from "./json.ts";
import { hashOf, looksOpaque } from "./opaque.ts";
import { repaint, withNotes } from "./repainted.ts";
import {
  ATTACHMENT_FIELDS,
  ATTACHMENTS,
  type Holds,
  MESSAGE,
  MESSAGES,
  PAYLOAD_BLOCKS,
  type Shape,
  SIGNATURE_RECORD,
  TOOL_WRAPPERS,
  UNKNOWN_BLOCK,
  UNTYPED_BLOCK,
} from "./shapes.ts";

const TERM = /^[a-z][a-zA-Z_.]{0,39}$/;
const NAME = /^[\w.:/|@+=-]*$/;

/** What a walk does with the content and the attachments that it meets. */
export interface Walk {
  /** Is given each piece of content, and returns its replacement. */
  change: Change;
  attachment: Visitor["attachment"];
  /** Is true if the signatures are known to come from the provider, so that even a short one is left alone. */
  fromProvider?: boolean;
  /** Collects the data of the attachment that is being walked. */
  bytes?: unknown[];
}

/** Looks a key up in a table. An inherited key such as `constructor` finds nothing. */
export function listed<T>(table: Readonly<Record<string, T>>, key: unknown): T | undefined {
  return typeof key === "string" && Object.hasOwn(table, key) ? table[key] : undefined;
}

export function messageShape(message: Fields): Shape {
  return listed(MESSAGES, message.role) ?? MESSAGE;
}

/** Changes the content in a value, given what its place should hold. */
export function mapContent(value: unknown, holds: Holds | undefined, walk: Walk, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw new TooDeep();
  if (holds === "term" && typeof value === "string" && TERM.test(value)) return value;
  if (holds === "name" && isNames(value, depth)) return value;
  if (holds === "signature" && typeof value === "string") return mapSignature(value, walk, depth);
  if (holds === "bytes") return mapBytes(value, walk, depth);
  if (holds === "items" || holds === "tools" || typeof holds === "object") {
    if (Array.isArray(value)) return withNotes(mapItems(value, (item) => mapContent(item, holds, walk, depth + 1)));
    if (isFields(value) && typeof value.toJSON !== "function") {
      if (holds === "items") return mapBlock(value, payloadShape(value, UNTYPED_BLOCK), walk, depth);
      return holds === "tools" ? mapTool(value, walk, depth) : mapShape(value, holds, walk, depth);
    }
  }
  return mapData(value, walk.change, depth);
}

/** Maps the key of a field, which is content unless the shape lists it. */
export function mapKey(key: string, shape: Shape, walk: Walk): string {
  return Object.hasOwn(shape, key) ? key : walk.change(key);
}

/** Maps a block. An attachment that may not go becomes a text block of the same API. */
export function mapBlock(block: Fields, shape: Shape, walk: Walk, depth = 0): Fields {
  const attached =
    shape === UNTYPED_BLOCK
      ? Object.keys(block).some((key) => listed(ATTACHMENT_FIELDS, key))
      : shape === listed(ATTACHMENTS, block.type);
  if (!attached) return mapShape(block, shape, walk, depth);
  const bytes: unknown[] = [];
  // A refused attachment is walked as well, since both walks of a request have to meet the same texts.
  const mapped = mapShape(block, shape, { ...walk, bytes }, depth);
  const name = (bytes.length ? bytes : [block]).map(hashOf).join();
  const replacement = walk.attachment(name, bytes.length === 1 ? bytes[0] : undefined);
  if (replacement === undefined) return mapped;
  if (typeof replacement === "string") return textBlock(block, shape, replacement);
  return repaint(mapped, bytes[0], replacement, textBlock(block, shape, replacement.note));
}

function textBlock(block: Fields, shape: Shape, text: string): Fields {
  if (shape === UNTYPED_BLOCK) return { text };
  return { type: block.type === "input_image" || block.type === "input_file" ? "input_text" : "text", text };
}

function payloadShape(item: Fields, untyped: Shape): Shape {
  if ("type" in item) return listed(PAYLOAD_BLOCKS, item.type) ?? UNKNOWN_BLOCK;
  return "role" in item ? messageShape(item) : untyped;
}

function mapShape(fields: Fields, shape: Shape, walk: Walk, depth: number): Fields {
  return mapFields(
    fields,
    (value, key) => mapContent(value, listed(shape, key), walk, depth + 1),
    (key) => mapKey(key, shape, walk),
  );
}

function mapTool(tool: Fields, walk: Walk, depth: number): Fields {
  return mapFields(tool, (value, key) => {
    if (key === "name" || key === "type") return mapContent(value, "name", walk, depth + 1);
    return TOOL_WRAPPERS.has(key) ? mapContent(value, "tools", walk, depth + 1) : mapSchema(value, walk.change);
  });
}

/** Leaves a provider's ciphertext alone, and changes the readable text in any other signature. */
function mapSignature(signature: string, walk: Walk, depth: number): string {
  if (walk.fromProvider ? NAME.test(signature) : looksOpaque(signature)) return signature;
  const record = parsed(signature);
  if (record === undefined) return walk.change(signature);
  const inner = (item: unknown) =>
    isFields(item) ? mapShape(item, payloadShape(item, SIGNATURE_RECORD), walk, depth + 1) : mapData(item, walk.change);
  const mapped = Array.isArray(record) ? mapItems(record, inner) : inner(record);
  return mapped === record ? signature : JSON.stringify(mapped);
}

function mapBytes(value: unknown, walk: Walk, depth: number): unknown {
  // OpenAI's completions API wraps an image's URL in an object.
  if (isFields(value)) return mapShape(value, { url: "bytes" }, walk, depth);
  walk.bytes?.push(value);
  return typeof value === "string" && looksOpaque(value) ? value : mapData(value, walk.change, depth);
}

/** Whether every string in a value could be a name or an id. */
export function isNames(value: unknown, depth = 0): boolean {
  if (typeof value === "string") return NAME.test(value);
  if (typeof value !== "object" || value === null) return true;
  if (depth > MAX_DEPTH) throw new TooDeep();
  for (const key in value) if (!isNames((value as Fields)[key], depth + 1)) return false;
  return true;
}
