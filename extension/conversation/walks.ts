// This module owns the visitors for a request's two walks. The first collects the texts, and builds a copy from the
// masked forms that the cache has. The second, after the engine's answer, builds again whatever that has outdated.
//
// Most of a history is as it was in the last turn. An exchange that resembles the one in its place then is not walked,
// and that one's copy is taken. Whether the two are really equal is confirmed later, while the engine is at work.

import { type Author, LOCAL, type Visitor } from "../content/context.ts";
import type { Fields } from "../content/json.ts";
import { copyOf, Snapshot } from "../content/snapshot.ts";
import type { Text, TextCache } from "./cache.ts";

// Pi starts a summary with these words. A summary that another extension built from masked copies holds placeholders.
const SUMMARY = /^The (?:conversation history before this point was compacted|following is a summary of a branch)/;

/** What a first walk met in one exchange, and what it made of it. */
export interface Exchange {
  texts: Text[];
  /** What stands in the copy for each of the texts. */
  given: string[];
  copy: Fields[];
  /** How many of the texts come up to the end of the reply, if there is one that counts. */
  replyLength: number | undefined;
  hasAttachment: boolean;
  /** Is there if a later turn may take the copy. Such a copy never goes out itself, since it could be edited. */
  snapshot: Snapshot | undefined;
}

function isMasked({ texts, given }: Exchange): boolean {
  return texts.every((text, index) => text.masked === given[index]);
}

export class FirstWalk implements Visitor {
  readonly keyId: string;
  /** The request's texts, in order. */
  readonly used: Text[] = [];
  readonly exchanges: Exchange[] = [];
  readonly attachments: [name: string, bytes: unknown][] = [];
  /** The commands and authors of texts, as far as the engine has not heard of them. */
  readonly commands: [Text, string][] = [];
  readonly authors: [id: number, Author][] = [];
  /** How many of the texts come up to the end of the model's last reply. */
  historyLength = 0;
  private replies = 0;
  /** The exchanges that were taken from the last turn, each with the messages that it now stands for. */
  private readonly taken: [Exchange, Fields[]][] = [];
  private readonly cache: TextCache;
  private readonly earlier: Exchange[];
  private readonly turn: boolean;

  /** `earlier` holds the exchanges of the last turn that the engine has answered. */
  constructor(keyId: string, cache: TextCache, earlier: Exchange[], turn: boolean) {
    this.keyId = keyId;
    this.cache = cache;
    this.earlier = turn ? earlier : [];
    this.turn = turn;
  }

  text(source: string, mayHoldPlaceholders: boolean, author?: Author): string {
    const text = this.cache.get(source, mayHoldPlaceholders || !this.turn || SUMMARY.test(source));
    this.used.push(text);
    // A summary, and the request for one, stand in a user's message although nobody typed them.
    if (!text.sent && author && (author === "model" || !text.mayHoldPlaceholders)) this.authors.push([text.id, author]);
    return text.masked ?? source;
  }

  printed(command: string): void {
    const text = this.used.at(-1);
    if (text && !text.commands?.has(command)) this.commands.push([text, command]);
  }

  attachment(name: string, bytes: unknown): undefined {
    this.attachments.push([name, bytes]);
  }

  replied(): void {
    this.replies++;
    this.historyLength = this.used.length;
  }

  exchange(messages: Fields[], walk: () => Fields[]): Fields[] {
    const exchange = this.take(messages) ?? this.walk(messages, walk);
    this.exchanges.push(exchange);
    return exchange.copy;
  }

  /** Returns a copy of each exchange that shares nothing with those that are kept for later requests. */
  copies(): Fields[][] {
    return this.exchanges.map(({ copy, snapshot }) => (snapshot ? copyOf(copy) : copy));
  }

  /** Says whether each exchange that was taken is really unchanged. One that is not is never taken again. */
  confirm(): boolean {
    const edited = this.taken.filter(([{ snapshot }, messages]) => !snapshot?.matches(messages));
    for (const [exchange] of edited) exchange.snapshot = undefined;
    return !edited.length;
  }

  /** Takes the exchange in this place of the last turn, unless it is plainly another or a masked form has changed. */
  private take(messages: Fields[]): Exchange | undefined {
    const exchange = this.earlier[this.exchanges.length];
    if (!exchange?.snapshot?.resembles(messages) || !isMasked(exchange)) return undefined;
    this.taken.push([exchange, messages]);
    if (exchange.replyLength !== undefined) this.historyLength = this.used.length + exchange.replyLength;
    for (const text of exchange.texts) this.used.push(text);
    return exchange;
  }

  private walk(messages: Fields[], walk: () => Fields[]): Exchange {
    const start = this.used.length;
    const attachmentsBefore = this.attachments.length;
    const repliesBefore = this.replies;
    const copy = walk();
    const texts = this.used.slice(start);
    const exchange: Exchange = {
      texts,
      given: texts.map((text) => text.masked ?? text.source),
      copy,
      replyLength: this.replies === repliesBefore ? undefined : this.historyLength - start,
      hasAttachment: this.attachments.length > attachmentsBefore,
      snapshot: undefined,
    };
    if (!this.turn || exchange.hasAttachment || !isMasked(exchange)) return exchange;
    const snapshot = new Snapshot(messages, LOCAL);
    // Messages that hold an instance of a class match no snapshot, and would fail to be confirmed in every turn.
    return snapshot.matches(messages) ? { ...exchange, copy: copyOf(copy), snapshot } : exchange;
  }
}

/** The visitor for the second walk. `attachment` is left out if every attachment may go as it is. */
export function replacer(first: FirstWalk, copies: Fields[][], attachment?: Visitor["attachment"]): Visitor {
  const { keyId, used, exchanges } = first;
  let nextText = 0;
  let nextExchange = 0;
  return {
    keyId,
    exchange(_, walk) {
      const exchange = exchanges[nextExchange];
      const copy = copies[nextExchange++];
      if (!exchange || !copy || (exchange.hasAttachment && attachment) || !isMasked(exchange)) return walk();
      nextText += exchange.texts.length;
      return copy;
    },
    text(source) {
      const text = used[nextText++];
      // The caller may have changed the request while the engine was at work.
      if (text?.source !== source || text.masked === undefined) throw new Error();
      return text.masked;
    },
    attachment: attachment ?? (() => undefined),
  };
}

/** The visitor for the second walk while masking is off. `replayed` is called if placeholders go out all the same. */
export function untouched(keyId: string, replayed: () => void): Visitor {
  return { keyId, off: true, text: (source) => source, attachment: () => undefined, replayed };
}
