// This module recognises data that no rule can read, such as an image or a provider's ciphertext, which masking would
// only damage. It also names such data by a hash, so that the user's approval of an attachment can be remembered.

import { createHash } from "node:crypto";
import { memoized } from "./memo.ts";

const DATA_URL = /^data:[\w.+-]+\/[\w.+-]+;base64,/;
const NOT_BASE64 = /[^\w+/=\r\n-]/;
// PNG, JPEG, GIF and WebP files start like this in base64.
const IMAGE_START = /^(?:iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)/;
// OpenAI's ciphertext is a Fernet token.
const FERNET_START = "gAAAAA";
// An API key is random base64 too. So data with no telling start counts as opaque only if it is longer than keys are.
const MIN_LENGTH = 200;
const SAMPLE_LENGTH = 1024;
// Decoding puts U+FFFD where the bytes are not UTF-8, and text holds no NUL.
const BINARY = /[\ufffd\0]/;

const examine = memoized((text: string) => {
  const data = text.replace(DATA_URL, "");
  return { opaque: isBinary(data), hash: createHash("sha256").update(data).digest("base64url") };
});

function isBinary(data: string): boolean {
  if (NOT_BASE64.test(data)) return false;
  if (IMAGE_START.test(data) || data.startsWith(FERNET_START)) return true;
  const sample = Buffer.from(data.slice(0, SAMPLE_LENGTH), "base64");
  // With `stream`, a character that the sample cuts in two is not an error.
  return data.length >= MIN_LENGTH && BINARY.test(new TextDecoder().decode(sample, { stream: true }));
}

/** Whether a text is base64 of something other than text. Encoded text is content: the engine can mask inside it. */
export function looksOpaque(text: string): boolean {
  return examine(text).opaque;
}

/** Whether a text says by itself, wherever it stands, that it is the bytes of a file. */
export function isFile(text: string): boolean {
  return (DATA_URL.test(text) || IMAGE_START.test(text)) && looksOpaque(text);
}

/** An attachment's data as bare base64. It is empty for a URL, a file's id or anything else that holds no bytes. */
export function base64Of(bytes: unknown): string {
  if (bytes instanceof Uint8Array) return Buffer.from(bytes).toString("base64");
  return typeof bytes === "string" && looksOpaque(bytes) ? bytes.replace(DATA_URL, "") : "";
}

/** Puts another image in the form that an attachment's data has: bare base64, a data URL or an array. */
export function inFormOf(bytes: unknown, { data, mimeType }: { data: string; mimeType: string }): unknown {
  if (bytes instanceof Uint8Array) return Buffer.from(data, "base64");
  return DATA_URL.test(String(bytes)) ? `data:${mimeType};base64,${data}` : data;
}

/** Hashes an attachment. The same bytes give the same hash as base64, in a data URL and in an array. */
export function hashOf(bytes: unknown): string {
  if (bytes instanceof Uint8Array) return hashOf(Buffer.from(bytes).toString("base64"));
  return examine(typeof bytes === "string" ? bytes : JSON.stringify(bytes ?? null)).hash;
}
