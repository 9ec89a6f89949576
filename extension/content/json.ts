// This module walks JSON-like data and JSON Schemas, and replaces the text in them. The input is never mutated. A part
// that does not change is returned as the same object, so a caller can detect a change with `===`.

export type Fields = Record<string, unknown>;
export type Change = (text: string) => string;

export const MAX_DEPTH = 100;

/** Is thrown for data that is nested more deeply than MAX_DEPTH. */
export class TooDeep extends Error {}

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

/** The object or array that a text holds as JSON, if it holds one. */
export function parsed(text: string): unknown {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

export function mapItems<T>(items: readonly T[], change: (item: T, index: number) => T): T[] {
  const mapped = items.map(change);
  return mapped.every((item, index) => item === items[index]) ? (items as T[]) : mapped;
}

/** Maps an object's values with `change`, and its keys with `rename`. A copy is made only at the first change. */
export function mapFields(fields: Fields, change: (value: unknown, key: string) => unknown, rename?: Change): Fields {
  const keys = Object.keys(fields);
  let entries: [string, unknown][] | undefined;
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index] as string;
    const name = rename ? rename(key) : key;
    const value = change(fields[key], key);
    if (name !== key || !Object.is(value, fields[key])) entries ??= keys.slice(0, index).map((k) => [k, fields[k]]);
    entries?.push([name, value]);
  }
  return entries ? Object.fromEntries(entries) : fields;
}

/** Changes every string, key and number. A changed number becomes a string if no number can hold it exactly. */
export function mapData(value: unknown, change: Change, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw new TooDeep();
  if (typeof value === "string") return change(value);
  if (typeof value === "number") {
    const text = change(String(value));
    return String(Number(text)) === text ? Number(text) : text;
  }
  if (Array.isArray(value)) return mapItems(value, (item) => mapData(item, change, depth + 1));
  if (!isFields(value)) return value;
  if (typeof value.toJSON === "function") return mapData(value.toJSON(), change, depth + 1);
  return mapFields(value, (item) => mapData(item, change, depth + 1), change);
}

/** Lists every key, string and number in a value, as text. */
export function textsOf(value: unknown, texts: string[] = [], depth = 0): string[] {
  if (depth > 2 * MAX_DEPTH) throw new TooDeep();
  if (typeof value === "string") texts.push(value);
  else if (typeof value === "number") texts.push(String(value));
  else if (Array.isArray(value)) for (const item of value) textsOf(item, texts, depth + 1);
  else if (isFields(value)) {
    for (const key in value) {
      texts.push(key);
      textsOf(value[key], texts, depth + 1);
    }
  }
  return texts;
}

const NAMED_SCHEMAS = new Set(["properties", "patternProperties", "$defs", "definitions", "dependentSchemas"]);
const SCHEMA_DATA = new Set(["const", "default", "enum", "example", "examples"]);
const SCHEMA_TERMS = new Set(["type", "format", "$schema", "contentEncoding", "contentMediaType"]);
// Keywords and the terms that they take are short words. Anything else in their place is content.
const KEYWORD = /^\$?[a-zA-Z]{1,24}$/;
const TERM = /^(?:[a-zA-Z/+-]{1,24}\d{0,2}|https?:\/\/json-schema\.org\/[\w/#-]*)$/;

/** Changes the text in a JSON Schema, and leaves its keywords. */
export function mapSchema(schema: unknown, change: Change, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw new TooDeep();
  const inner = (value: unknown) => mapSchema(value, change, depth + 1);
  if (typeof schema === "string") return change(schema);
  if (Array.isArray(schema)) return mapItems(schema, inner);
  if (!isFields(schema)) return schema;
  const field = (value: unknown, key: string) => {
    if (NAMED_SCHEMAS.has(key) && isFields(value)) return mapFields(value, inner, change);
    if (SCHEMA_DATA.has(key) || key.startsWith("x-")) return mapData(value, change, depth + 1);
    if (!SCHEMA_TERMS.has(key) || isFields(value)) return inner(value);
    return mapData(value, (text) => (TERM.test(text) ? text : change(text)), depth + 1);
  };
  return mapFields(schema, field, (key) => (KEYWORD.test(key) ? key : change(key)));
}

export function isTooDeep(value: unknown, depth = 0): boolean {
  if (depth > MAX_DEPTH) return true;
  return typeof value === "object" && value !== null && Object.values(value).some((item) => isTooDeep(item, depth + 1));
}
