// This module owns the Snapshot, which tells whether messages still hold what they held before. Pi copies the whole
// history for each turn, and anyone may edit a message in place, so an object's identity says nothing.

import { type Fields, MAX_DEPTH } from "./json.ts";

// A snapshot is a flat list of keys and values. These marks stand in it for the rest.
const LIST = Symbol();
const FIELDS = Symbol();
const END = Symbol();
const IGNORED = Symbol();
/** Stands for what may change unseen, such as an instance of a class. Nothing is equal to it. */
const UNKNOWN = Symbol();

const DIFFERENT = -1;

export class Snapshot {
  private readonly items: unknown[] = [LIST];
  private readonly count: number;
  private readonly lastTime: unknown;

  /** The messages' own fields that are named in `ignored` may hold anything. */
  constructor(messages: Fields[], ignored: ReadonlySet<string>) {
    for (const message of messages) record(message, this.items, 0, ignored);
    this.items.push(END);
    this.count = messages.length;
    this.lastTime = messages.at(-1)?.timestamp;
  }

  /** A quick test that tells other messages from these, but misses an edit. */
  resembles(messages: Fields[]): boolean {
    return messages.length === this.count && messages.at(-1)?.timestamp === this.lastTime;
  }

  matches(messages: Fields[]): boolean {
    return compare(messages, this.items, 0) !== DIFFERENT;
  }
}

/** Copies the lists and plain objects in a value. Unlike `structuredClone`, it shares the strings. */
export function copyOf<T>(value: T): T {
  if (Array.isArray(value)) return value.map(copyOf) as T;
  if (!isPlain(value)) return value;
  const copy: Fields = { ...value };
  for (const key in copy) if (typeof copy[key] === "object") copy[key] = copyOf(copy[key]);
  return copy as T;
}

function isPlain(value: unknown): value is Fields {
  return typeof value === "object" && value?.constructor === Object && (value as Fields).toJSON === undefined;
}

function record(value: unknown, items: unknown[], depth: number, ignored?: ReadonlySet<string>): void {
  if (depth > MAX_DEPTH) {
    items.push(UNKNOWN);
  } else if (Array.isArray(value)) {
    items.push(LIST);
    for (const item of value) record(item, items, depth + 1);
    items.push(END);
  } else if (isPlain(value)) {
    items.push(FIELDS);
    for (const key in value) {
      items.push(key);
      if (ignored?.has(key)) items.push(IGNORED);
      else record(value[key], items, depth + 1);
    }
    items.push(END);
  } else {
    items.push(typeof value === "object" && value !== null ? UNKNOWN : value);
  }
}

/** Compares a value with the items from `start` on. Returns the index after its last item, or DIFFERENT. */
function compare(value: unknown, items: unknown[], start: number): number {
  const item = items[start];
  let next = start + 1;
  if (typeof item !== "symbol") return item === value ? next : DIFFERENT;
  if (item === FIELDS && isPlain(value)) {
    for (const key in value) {
      next = items[next] === key ? compare(value[key], items, next + 1) : DIFFERENT;
      if (next === DIFFERENT) return DIFFERENT;
    }
  } else if (item === LIST && Array.isArray(value)) {
    for (const each of value) {
      next = compare(each, items, next);
      if (next === DIFFERENT) return DIFFERENT;
    }
  } else {
    return item === IGNORED ? next : DIFFERENT;
  }
  return items[next] === END ? next + 1 : DIFFERENT;
}
