// This module keeps what the engine has made of each attachment while images are scanned, so that an image's bytes go to
// the engine only once. Pi's session keeps the original, and only the request gets the copy.

import type { Repainted } from "../content/context.ts";
import { base64Of, hashOf } from "../content/opaque.ts";

// The engine refuses an image of more than 32 MiB, so such data is not sent to it.
const MAX_CHARACTERS = 44 << 20;

/** The engine's answer for one attachment. Without data, the note goes in its place. */
type Outcome = Repainted | { note: string; data?: undefined };

export class ScannedImages {
  private readonly outcomes = new Map<string, Outcome>();

  /** Has the engine scan the attachments of one request. A turn has the whole history, so others can be forgotten. */
  async update(
    attachments: Map<string, unknown>,
    turn: boolean,
    call: (params: unknown) => Promise<Record<string, Outcome>>,
  ): Promise<void> {
    const names = [...attachments.keys()].filter((name) => !this.isCopy(name));
    const drop = turn ? [...this.outcomes.keys()].filter((name) => !attachments.has(name)) : [];
    for (const name of drop) this.outcomes.delete(name);
    const unsent = names.filter((name) => !this.outcomes.has(name));
    const fresh = unsent.map((name) => {
      const data = base64Of(attachments.get(name));
      return [name, data.length > MAX_CHARACTERS ? null : data];
    });
    for (const [name, outcome] of Object.entries(await call({ names, new: fresh, drop }))) {
      this.outcomes.set(name, outcome);
    }
  }

  /** What to send for an attachment: a text in its place, a copy, or undefined if it is such a copy already. */
  replacement(name: string): string | Repainted | undefined {
    const outcome = this.outcomes.get(name);
    if (outcome) return outcome.data === undefined ? outcome.note : outcome;
    if (this.isCopy(name)) return undefined;
    // The caller has changed the request while the engine was at work.
    throw new Error();
  }

  /** A payload that another extension has added to is walked again, and holds the copies by then. */
  private isCopy(name: string): boolean {
    return !this.outcomes.has(name) && [...this.outcomes.values()].some(({ data }) => data && hashOf(data) === name);
  }
}
