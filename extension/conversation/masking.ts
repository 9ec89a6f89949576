// This module masks one request. It walks the request to collect its texts, asks the engine about those that are not in
// the cache, and walks it again to build the masked copy. Only texts go to the engine, never the request itself.

import type { Author, Visitor } from "../content/context.ts";
import { MAX_DEPTH, TooDeep } from "../content/json.ts";
import type { Engine } from "../engine/engine.ts";
import type { Link, Started } from "../engine/link.ts";
import { type Text, TextCache } from "./cache.ts";
import { ScannedImages } from "./images.ts";
import { batchesOf } from "./relearning.ts";

// The engine refuses a request above this size, so the texts of such a request are not sent to it.
const MAX_BYTES = 64 << 20;

// Pi starts a summary with these words. A summary that another extension built from masked copies holds placeholders.
const SUMMARY = /^The (?:conversation history before this point was compacted|following is a summary of a branch)/;

/** The engine's answer to a `context` call. */
interface Verdict {
  /** The user lets this provider have real values. */
  spared?: boolean;
  enabled: boolean;
  idle: boolean;
  /** The masked form of each text by its id, or null where it is unchanged. */
  masked?: [number, string | null][];
  /** The attachments that may not go. `leftOut` is the text to send in their place. */
  refused?: string[];
  leftOut?: string;
  /** The other attachments have to be scanned. */
  scan?: boolean;
  guidance?: string;
}

/** One request to be masked. */
export interface Job<T> {
  /**
   * Shows the request to the visitor, and returns the copy. It must meet the same texts each time that it is called.
   */
  walk(visitor: Visitor): T;
  /** Whether this is a turn of the conversation. Any other request may be built from text that is masked already. */
  turn: boolean;
  /** Whether to leave the request out of the statistics, because nothing in it is new to the model. */
  quiet?: boolean;
  /**
   * Whether to block the request rather than withhold a text that cannot be scanned. A summary needs this, since it
   * would replace the history without having seen it.
   */
  whole?: boolean;
  /**
   * Whether the request avoided the gate. It cannot be changed, so the engine blocks it if there is anything to mask.
   */
  ungated?: boolean;
  provider?: string;
  signal?: AbortSignal | undefined;
}

/** How a request went out. That decides what becomes of its reply, whatever the user switches meanwhile. */
export interface Sent {
  /** Whether masking was on. If so, a secret in the reply is one that the model made up. */
  masked: boolean;
  /**
   * Whether the reply has to be restored. Even with masking off, signed blocks and a summary's copies hold
   * placeholders.
   */
  mayHoldPlaceholders: boolean;
  /** The provider has seen real values although masking is on, so the engine has to learn from its reply. */
  spared?: boolean;
  /** Is true while no placeholder has been issued, so that the reply needs no restoring as it streams. */
  idle: boolean;
}

export interface Masked<T> {
  result: T;
  guidance: string;
  sent: Sent;
}

export class Masking {
  private readonly link: Link;
  private readonly caches = new WeakMap<Engine, TextCache>();
  private readonly images = new WeakMap<Engine, ScannedImages>();
  /** The audit log names a value again when the history goes to another provider. */
  private lastProvider: string | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(link: Link) {
    this.link = link;
  }

  /** Masks a request. Requests are served one at a time, since one may find a value that the next one also holds. */
  mask<T>(job: Job<T>): Promise<Masked<T>> {
    const done = this.queue.then(() => this.link.with((started) => this.run(started, job)));
    this.queue = done.catch(() => {});
    return abortable(done, job.signal);
  }

  private async run<T>({ engine, keyId, remembersAll }: Started, job: Job<T>): Promise<Masked<T>> {
    job.signal?.throwIfAborted();
    if (!remembersAll && !this.caches.has(engine)) {
      for (const batch of batchesOf(this.link.entries(), keyId))
        await this.link.converse(engine, "learn", batch, job.signal);
    }
    const cache = this.caches.get(engine) ?? new TextCache();
    this.caches.set(engine, cache);
    const used: Text[] = [];
    const attachments: string[] = [];
    const attached = new Map<string, unknown>();
    const printed: [Text, string][] = [];
    const authors: [number, Author][] = [];
    const first: FirstWalk = { used, given: [], parts: [] };
    let historyLength = 0;
    let size = 0;
    let depth = 0;
    try {
      try {
        job.walk({
          keyId,
          text(source, mayHoldPlaceholders, author) {
            const text = cache.get(source, mayHoldPlaceholders || !job.turn || SUMMARY.test(source), used.length);
            used.push(text);
            // A summary, and the request for one, stand in a user's message although nobody typed them.
            if (!text.sent && author && (author === "model" || !text.mayHoldPlaceholders))
              authors.push([text.id, author]);
            first.given.push(text.masked ?? source);
            size += text.bytes;
            return text.masked ?? source;
          },
          printed(command) {
            const text = used.at(-1);
            if (text && !text.commands?.has(command)) printed.push([text, command]);
          },
          attachment(name, bytes) {
            attachments.push(name);
            attached.set(name, bytes);
            return undefined;
          },
          part(walk) {
            const attachmentsBefore = attachments.length;
            const result = walk();
            first.parts.push({ result, end: used.length, hasAttachment: attachments.length > attachmentsBefore });
            return result;
          },
          replied() {
            historyLength = used.length;
          },
        });
      } catch (error) {
        if (!(error instanceof TooDeep)) throw error;
        depth = MAX_DEPTH + 1;
      }
      const fresh = job.turn && !job.quiet ? used.slice(historyLength).map((text) => text.id) : [];
      const facts = {
        ...cache.unsentChanges(size > MAX_BYTES || depth ? [] : used),
        printed: printed.length ? printed.map(([text, command]) => [text.id, command]) : undefined,
        authors: authors.length ? authors : undefined,
        fresh,
        masked: used.some((text) => text.masked !== undefined && text.masked !== text.source),
        whole: job.whole ? used.map((text) => text.id) : undefined,
        ungated: job.ungated ? used.map((text) => text.id) : undefined,
        provider: job.provider,
        turn: job.turn && !job.quiet,
        audited: job.provider && job.provider !== this.lastProvider ? used.map((text) => text.id) : undefined,
        attachments,
        size,
        depth,
      };
      const verdict = await this.link.converse<Verdict>(engine, "context", facts, job.signal);
      cache.update(verdict.masked ?? []);
      for (const [text, command] of printed) text.commands = (text.commands ?? new Set<string>()).add(command);
      this.lastProvider = job.provider ?? this.lastProvider;
      const images = this.images.get(engine) ?? new ScannedImages();
      if (verdict.scan) {
        this.images.set(engine, images);
        for (const name of verdict.refused ?? []) attached.delete(name);
        await images.update(attached, job.turn, (params) => this.link.converse(engine, "images", params, job.signal));
      }
      const masked = verdict.enabled && !verdict.spared;
      const sent = {
        masked,
        mayHoldPlaceholders: masked || job.whole === true,
        idle: verdict.idle,
        spared: verdict.spared,
      };
      const result = job.walk(masked ? replacer(keyId, first, verdict, images) : untouched(keyId, sent));
      return { result, guidance: verdict.guidance ?? "", sent };
    } finally {
      cache.settle(used, size);
    }
  }
}

/** What the first walk of a request met, and what it made of that with the masked forms that it had. */
interface FirstWalk {
  used: Text[];
  /** What it put in the place of each of those texts. */
  given: string[];
  /** `end` counts the texts up to the end of the part. */
  parts: { result: unknown; end: number; hasAttachment: boolean }[];
}

/** The visitor for the second walk, which puts each text's masked form in its place. */
function replacer(keyId: string, { used, given, parts }: FirstWalk, verdict: Verdict, images: ScannedImages): Visitor {
  let next = 0;
  let nextPart = 0;
  return {
    keyId,
    // Most of a history is as it was for the last request, and walking it again would cost a tenth of a turn.
    part<T>(walk: () => T): T {
      const part = parts[nextPart++];
      if (!part || (part.hasAttachment && (verdict.scan || verdict.refused?.length))) return walk();
      for (let index = next; index < part.end; index++) if (used[index]?.masked !== given[index]) return walk();
      next = part.end;
      return part.result as T;
    },
    text(source) {
      const text = used[next++];
      // The caller may have changed the request while the engine was at work.
      if (text?.source !== source || text.masked === undefined) throw new Error();
      return text.masked;
    },
    attachment(name) {
      if (verdict.refused?.includes(name)) return verdict.leftOut;
      return verdict.scan ? images.replacement(name) : undefined;
    },
  };
}

/** The visitor for the second walk while masking is off. */
function untouched(keyId: string, sent: Sent): Visitor {
  return {
    keyId,
    off: true,
    text: (source) => source,
    attachment: () => undefined,
    replayed() {
      sent.mayHoldPlaceholders = true;
    },
  };
}

/** Rejects as soon as the signal is aborted. The work itself goes on. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    if (signal.aborted) abort();
  });
}
