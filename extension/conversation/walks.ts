// This module owns the visitors for a request's two walks. The first collects the texts. The second, after the engine's
// answer, builds the copy from their masked forms.

import type { Author, Visitor } from "../content/context.ts";
import type { Text, TextCache } from "./cache.ts";

// Pi starts a summary with these words. A summary that another extension built from masked copies holds placeholders.
const SUMMARY = /^The (?:conversation history before this point was compacted|following is a summary of a branch)/;

export class FirstWalk implements Visitor {
  readonly keyId: string;
  /** The request's texts, in order. */
  readonly used: Text[] = [];
  readonly attachments: [name: string, bytes: unknown][] = [];
  /** The commands and authors of texts, as far as the engine has not heard of them. */
  readonly commands: [Text, string][] = [];
  readonly authors: [id: number, Author][] = [];
  /** How many of the texts come up to the end of the model's last reply. */
  historyLength = 0;
  private readonly cache: TextCache;
  private readonly turn: boolean;

  constructor(keyId: string, cache: TextCache, turn: boolean) {
    this.keyId = keyId;
    this.cache = cache;
    this.turn = turn;
  }

  text(source: string, mayHoldPlaceholders: boolean, author?: Author): string {
    const text = this.cache.get(source, mayHoldPlaceholders || !this.turn || SUMMARY.test(source));
    this.used.push(text);
    // A summary, and the request for one, stand in a user's message although nobody typed them.
    if (!text.sent && author && (author === "model" || !text.mayHoldPlaceholders)) this.authors.push([text.id, author]);
    return source;
  }

  printed(command: string): void {
    const text = this.used.at(-1);
    if (text && !text.commands?.has(command)) this.commands.push([text, command]);
  }

  attachment(name: string, bytes: unknown): undefined {
    this.attachments.push([name, bytes]);
  }

  replied(): void {
    this.historyLength = this.used.length;
  }
}

/** The visitor for the second walk. `attachment` is left out if every attachment may go as it is. */
export function replacer({ keyId, used }: FirstWalk, attachment?: Visitor["attachment"]): Visitor {
  let nextText = 0;
  return {
    keyId,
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
