// Masks a request: collects its texts, asks the engine about them, and builds the masked copy.

import type { Visitor } from "../content/context.ts";
import { MAX_DEPTH, TooDeep } from "../content/json.ts";
import type { Engine } from "../engine/engine.ts";
import type { Link, Started } from "../engine/link.ts";
import { type Text, TextCache } from "./cache.ts";
import { batchesOf } from "./relearning.ts";

// Past this the engine refuses, so there is no use in sending it the text.
const MAX_BYTES = 64 << 20;

// How Pi introduces a summary. One that another extension built from masked copies holds placeholders.
const SUMMARY = /^The (?:conversation history before this point was compacted|following is a summary of a branch)/;

interface Verdict {
  enabled: boolean;
  idle: boolean;
  masked?: [number, string | null][];
  refused?: string[];
  leftOut?: string;
  guidance?: string;
}

export interface Job<T> {
  walk(visitor: Visitor): T;
  /** A turn's user text is real. Any other request may be built from text that is masked already. */
  turn: boolean;
  /** Nothing in it is new to the model, so nothing is counted. */
  quiet?: boolean;
  /** A summary of a withheld text would replace the history with nothing. */
  whole?: boolean;
  /** The request can only go out as it is, so the engine blocks it if there is anything to mask. */
  ungated?: boolean;
  provider?: string;
  signal?: AbortSignal | undefined;
}

/** How a request went out. That decides what becomes of its reply, whatever the user switches meanwhile. */
export interface Sent {
  /** Masking was on, so a secret in the reply is one that the model made up. */
  masked: boolean;
  /** The reply has to be restored. With masking off, signed blocks and a summary's copies can still hold placeholders. */
  mayHoldPlaceholders: boolean;
  /** No placeholder exists, so the reply needs no restoring while it streams. */
  idle: boolean;
}

export interface Masked<T> {
  result: T;
  guidance: string;
  sent: Sent;
}

export class Masking {
  private readonly link: Link;
  private readonly texts = new WeakMap<Engine, TextCache>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(link: Link) {
    this.link = link;
  }

  /** Requests take turns here, since one may find a value that another holds. */
  mask<T>(job: Job<T>): Promise<Masked<T>> {
    const done = this.queue.then(() => this.link.with((started) => this.run(started, job)));
    this.queue = done.catch(() => {});
    return abortable(done, job.signal);
  }

  private async run<T>({ engine, key, remembersAll }: Started, job: Job<T>): Promise<Masked<T>> {
    job.signal?.throwIfAborted();
    if (!remembersAll && !this.texts.has(engine)) {
      for (const batch of batchesOf(this.link.entries(), key))
        await this.link.converse(engine, "learn", batch, job.signal);
    }
    const texts = this.texts.get(engine) ?? new TextCache();
    this.texts.set(engine, texts);
    const used: Text[] = [];
    const attachments: string[] = [];
    let history = 0;
    let size = 0;
    let depth = 0;
    try {
      try {
        job.walk({
          key,
          text(source, fromModel) {
            const text = texts.get(source, fromModel || !job.turn || SUMMARY.test(source), used.length);
            used.push(text);
            size += text.bytes;
            return text.masked ?? source;
          },
          attachment: (name) => void attachments.push(name),
          replied() {
            history = used.length;
          },
        });
      } catch (error) {
        if (!(error instanceof TooDeep)) throw error;
        depth = MAX_DEPTH + 1;
      }
      const fresh = job.turn && !job.quiet ? used.slice(history).map((text) => text.id) : [];
      const facts = {
        ...texts.news(size > MAX_BYTES || depth ? [] : used),
        fresh,
        masked: used.some((text) => text.masked !== undefined && text.masked !== text.source),
        whole: job.whole ? used.map((text) => text.id) : undefined,
        ungated: job.ungated ? used.map((text) => text.id) : undefined,
        provider: job.provider,
        attachments,
        size,
        depth,
      };
      const verdict = await this.link.converse<Verdict>(engine, "context", facts, job.signal);
      texts.update(verdict.masked ?? []);
      const sent = {
        masked: verdict.enabled,
        mayHoldPlaceholders: verdict.enabled || job.whole === true,
        idle: verdict.idle,
      };
      const result = job.walk(verdict.enabled ? replacer(key, used, verdict) : untouched(key, sent));
      return { result, guidance: verdict.guidance ?? "", sent };
    } finally {
      texts.settle(used, size);
    }
  }
}

function replacer(key: string, used: Text[], verdict: Verdict): Visitor {
  let next = 0;
  return {
    key,
    text(source) {
      const text = used[next++];
      // The caller may have changed the request while the engine was at work.
      if (text?.source !== source || text.masked === undefined) throw new Error();
      return text.masked;
    },
    attachment: (name) => (verdict.refused?.includes(name) ? verdict.leftOut : undefined),
  };
}

function untouched(key: string, sent: Sent): Visitor {
  return {
    key,
    off: true,
    text: (source) => source,
    attachment: () => undefined,
    replayed() {
      sent.mayHoldPlaceholders = true;
    },
  };
}

export function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    if (signal.aborted) abort();
  });
}
