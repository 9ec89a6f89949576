// This module masks one request. It walks the request to collect its texts, asks the engine about those that are not in
// the cache, and walks it again to build the masked copy. Only texts go to the engine, never the request itself.

import type { Visitor } from "../content/context.ts";
import { MAX_DEPTH, TooDeep } from "../content/json.ts";
import type { Engine } from "../engine/engine.ts";
import type { Link, Started } from "../engine/link.ts";
import { bytesOf, TextCache } from "./cache.ts";
import { ScannedImages } from "./images.ts";
import { batchesOf } from "./relearning.ts";
import { FirstWalk, replacer, untouched } from "./walks.ts";

// The engine refuses a request above this size, so the texts of such a request are not sent to it.
const MAX_BYTES = 64 << 20;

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
  /** The text that ends the system prompt. */
  note?: string;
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
  note: string;
  sent: Sent;
}

/** What the shim remembers of one engine's answers. */
interface Answers {
  texts: TextCache;
  images: ScannedImages;
}

export class Masking {
  private readonly link: Link;
  private readonly answers = new WeakMap<Engine, Answers>();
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

  private async run<T>(started: Started, job: Job<T>): Promise<Masked<T>> {
    const { engine, keyId, remembersAll } = started;
    job.signal?.throwIfAborted();
    if (!remembersAll && !this.answers.has(engine)) {
      for (const batch of batchesOf(this.link.entries(), keyId))
        await this.link.converse(engine, "learn", batch, job.signal);
    }
    const answers = this.answers.get(engine) ?? { texts: new TextCache(), images: new ScannedImages() };
    this.answers.set(engine, answers);
    const first = new FirstWalk(keyId, answers.texts, job.turn);
    try {
      const facts = this.collect(job, first, answers.texts);
      const verdict = await this.link.converse<Verdict>(engine, "context", facts, job.signal);
      answers.texts.update(verdict.masked ?? []);
      for (const [text, command] of first.commands) text.commands = (text.commands ?? new Set<string>()).add(command);
      this.lastProvider = job.provider ?? this.lastProvider;
      if (verdict.scan) {
        const allowed = new Map(first.attachments.filter(([name]) => !verdict.refused?.includes(name)));
        await answers.images.update(allowed, job.turn, (params) =>
          this.link.converse(engine, "images", params, job.signal),
        );
      }
      const masked = verdict.enabled && !verdict.spared;
      const sent = {
        masked,
        mayHoldPlaceholders: masked || job.whole === true,
        idle: verdict.idle,
        spared: verdict.spared,
      };
      const replayed = () => {
        sent.mayHoldPlaceholders = true;
      };
      const attachment = attachmentsBy(verdict, answers.images);
      const second = masked ? replacer(first, attachment) : untouched(keyId, replayed);
      return { result: job.walk(second), note: verdict.note ?? "", sent };
    } finally {
      answers.texts.settle(first.used);
    }
  }

  /** Walks a request for the first time, and returns the parameters of its `context` call. */
  private collect(job: Job<unknown>, first: FirstWalk, cache: TextCache): object {
    let depth = 0;
    try {
      job.walk(first);
    } catch (error) {
      if (!(error instanceof TooDeep)) throw error;
      depth = MAX_DEPTH + 1;
    }
    const { used, commands, authors } = first;
    const size = bytesOf(used);
    const turn = job.turn && !job.quiet;
    const ids = (from = 0) => used.slice(from).map((text) => text.id);
    return {
      ...cache.unsentChanges(size > MAX_BYTES || depth ? [] : used),
      printed: commands.length ? commands.map(([text, command]) => [text.id, command]) : undefined,
      authors: authors.length ? authors : undefined,
      fresh: turn ? ids(first.historyLength) : [],
      masked: used.some((text) => text.masked !== undefined && text.masked !== text.source),
      whole: job.whole ? ids() : undefined,
      ungated: job.ungated ? ids() : undefined,
      provider: job.provider,
      turn,
      audited: job.provider && job.provider !== this.lastProvider ? ids() : undefined,
      attachments: first.attachments.map(([name]) => name),
      size,
      depth,
    };
  }
}

/** Says what goes in the place of each attachment, unless all may go as they are. */
function attachmentsBy(verdict: Verdict, images: ScannedImages): Visitor["attachment"] | undefined {
  if (!verdict.scan && !verdict.refused?.length) return undefined;
  return (name) => {
    if (verdict.refused?.includes(name)) return verdict.leftOut;
    return verdict.scan ? images.replacement(name) : undefined;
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
