// Remembers the masked form of each text that one engine holds, so that a request sends only what is new.

const SAMPLED_FROM = 256;
const KEPT_BYTES = 16 << 20;
const KEPT_TEXTS = 50_000;
const LONE_SURROGATE = /[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]/g;

export interface Text {
  readonly id: number;
  readonly source: string;
  readonly mayHoldPlaceholders: boolean;
  readonly bytes: number;
  /** Undefined until the engine has answered. */
  masked: string | undefined;
  sent: boolean;
  usedAt: number;
}

/** Hashing a whole transcript on each turn costs more than all the rest, so a long text is known by samples. */
function bucketOf(text: string): string {
  if (text.length < SAMPLED_FROM) return text;
  const middle = text.length >> 1;
  return `${text.length}${text.slice(0, 24)}${text.slice(middle, middle + 24)}${text.slice(-24)}`;
}

export class TextCache {
  private readonly buckets = new Map<string, Text[]>();
  private readonly byId = new Map<number, Text>();
  private previous: Text[] = [];
  private dropped: number[] = [];
  private count = 0;
  private bytes = 0;
  private round = 0;

  /** `position` counts the texts of the request. Most stand where they stood in the one before. */
  get(source: string, mayHoldPlaceholders: boolean, position = -1): Text {
    const same = this.previous[position];
    const text =
      same?.source === source && same.mayHoldPlaceholders === mayHoldPlaceholders
        ? same
        : this.lookUp(source, mayHoldPlaceholders);
    text.usedAt = this.round;
    return text;
  }

  private lookUp(source: string, mayHoldPlaceholders: boolean): Text {
    const name = bucketOf(source);
    const bucket = this.buckets.get(name) ?? [];
    let text = bucket.find((known) => known.source === source && known.mayHoldPlaceholders === mayHoldPlaceholders);
    if (!text) {
      const bytes = Buffer.byteLength(source);
      text = { id: ++this.count, source, mayHoldPlaceholders, bytes, masked: undefined, sent: false, usedAt: 0 };
      this.buckets.set(name, [...bucket, text]);
      this.byId.set(text.id, text);
      this.bytes += bytes;
    }
    return text;
  }

  /** What the engine has to be told for a request that uses these texts. */
  news(used: Text[]): { new: [number, string, boolean][]; drop: number[] } {
    const fresh: [number, string, boolean][] = [];
    for (const text of used) {
      // Providers drop a lone surrogate, which could join the halves of a value. So the engine sees it dropped.
      if (!text.sent) fresh.push([text.id, text.source.replace(LONE_SURROGATE, ""), text.mayHoldPlaceholders]);
      text.sent = true;
    }
    const drop = this.dropped;
    this.dropped = [];
    return { new: fresh, drop };
  }

  /** Takes the engine's answer, which also has the old texts that hold a newly found value. */
  update(masked: [number, string | null][]): void {
    for (const [id, result] of masked) {
      const text = this.byId.get(id);
      if (text) text.masked = result ?? text.source;
    }
  }

  /** Ends a request. Texts that it did not use go once there are too many, and those without an answer go at once. */
  settle(used: Text[], bytesInUse: number): void {
    this.previous = used;
    const full = this.bytes > KEPT_BYTES + bytesInUse || this.byId.size > KEPT_TEXTS + used.length;
    for (const text of this.byId.values()) {
      if (text.masked === undefined) this.previous = [];
      if (text.masked === undefined || (full && text.usedAt !== this.round)) this.forget(text);
    }
    this.round++;
  }

  private forget(text: Text): void {
    const name = bucketOf(text.source);
    const rest = this.buckets.get(name)?.filter((other) => other !== text) ?? [];
    if (rest.length) this.buckets.set(name, rest);
    else this.buckets.delete(name);
    this.byId.delete(text.id);
    this.bytes -= text.bytes;
    if (text.sent) this.dropped.push(text.id);
  }
}
