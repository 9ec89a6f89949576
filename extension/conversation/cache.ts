// This module owns the TextCache, which remembers the masked form of each text that one engine holds. A request repeats
// the whole history, so with the cache only its new texts have to be sent to the engine.

const SAMPLED_FROM = 256;
const KEPT_BYTES = 16 << 20;
const KEPT_TEXTS = 50_000;
const LONE_SURROGATE = /[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]/g;

/** One string of a request. The shim and the engine both refer to it by its id. */
export interface Text {
  readonly id: number;
  readonly source: string;
  readonly mayHoldPlaceholders: boolean;
  readonly bytes: number;
  /** The text as the model gets it. It is undefined until the engine has answered, and once it is forgotten. */
  masked: string | undefined;
  /** Whether the engine has been given the text. */
  sent: boolean;
  /** The commands that the engine knows to have printed the text. */
  commands?: Set<string>;
}

/**
 * Names the bucket in which a text is kept. Hashing every text on each turn would cost more than all the other work, so
 * a long text is filed under its length and three samples.
 */
function bucketOf(text: string): string {
  if (text.length < SAMPLED_FROM) return text;
  const middle = text.length >> 1;
  return `${text.length}${text.slice(0, 24)}${text.slice(middle, middle + 24)}${text.slice(-24)}`;
}

export function bytesOf(texts: Text[]): number {
  return texts.reduce((sum, text) => sum + text.bytes, 0);
}

export class TextCache {
  private readonly buckets = new Map<string, Text[]>();
  private readonly byId = new Map<number, Text>();
  private dropped: number[] = [];
  private lastId = 0;
  private bytes = 0;

  /** Finds or makes the entry for a text. */
  get(source: string, mayHoldPlaceholders: boolean): Text {
    const name = bucketOf(source);
    const bucket = this.buckets.get(name) ?? [];
    let text = bucket.find((cached) => cached.source === source && cached.mayHoldPlaceholders === mayHoldPlaceholders);
    if (!text) {
      const bytes = Buffer.byteLength(source);
      text = { id: ++this.lastId, source, mayHoldPlaceholders, bytes, masked: undefined, sent: false };
      this.buckets.set(name, [...bucket, text]);
      this.byId.set(text.id, text);
      this.bytes += bytes;
    }
    return text;
  }

  /**
   * Returns the texts that the engine lacks for this request and the ids that it may forget, and notes them as sent.
   */
  unsentChanges(used: Text[]): { new: [number, string, boolean][]; drop: number[] } {
    const added: [number, string, boolean][] = [];
    for (const text of used) {
      // Providers drop a lone surrogate, which could join the two halves of a value. The engine must see what the
      // provider would, so it is dropped here too.
      if (!text.sent) added.push([text.id, text.source.replace(LONE_SURROGATE, ""), text.mayHoldPlaceholders]);
      text.sent = true;
    }
    const drop = this.dropped;
    this.dropped = [];
    return { new: added, drop };
  }

  /**
   * Stores the engine's answer, in which null means that a text is unchanged. The answer also covers older texts that
   * hold a newly found value.
   */
  update(masked: [number, string | null][]): void {
    for (const [id, result] of masked) {
      const text = this.byId.get(id);
      if (text) text.masked = result ?? text.source;
    }
  }

  /** Ends a request. Texts that got no answer are forgotten, and so are the unused ones if the cache is full. */
  settle(used: Text[]): void {
    for (const text of used) if (text.masked === undefined) this.forget(text);
    if (this.bytes > KEPT_BYTES + bytesOf(used) || this.byId.size > KEPT_TEXTS + used.length) {
      const kept = new Set(used);
      for (const text of this.byId.values()) if (!kept.has(text)) this.forget(text);
    }
  }

  private forget(text: Text): void {
    if (!this.byId.delete(text.id)) return;
    text.masked = undefined;
    const name = bucketOf(text.source);
    const rest = this.buckets.get(name)?.filter((other) => other !== text) ?? [];
    if (rest.length) this.buckets.set(name, rest);
    else this.buckets.delete(name);
    this.bytes -= text.bytes;
    if (text.sent) this.dropped.push(text.id);
  }
}
