// Gives the engine a session's whole past when it cannot read all that it once found there, as on another machine.
// A summary holds real values without their context, and only the messages that it replaced can say which they are.

import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { History } from "../content/context.ts";
import type { Fields } from "../content/json.ts";

const BATCH_CHARACTERS = 4 << 20;

export interface Batch {
  texts?: string[];
  summaries?: string[];
}

/** The parameters of each `learn` call. With no summary there are none, since a request then carries the context. */
export function batchesOf(entries: readonly SessionEntry[], key: string): Batch[] {
  const summaries = entries.flatMap((entry) => ("summary" in entry ? [entry.summary] : []));
  if (!summaries.length) return [];
  const texts = new Set(summaries);
  const history = new History({
    key,
    off: true,
    text(text) {
      texts.add(text);
      return text;
    },
    attachment: () => undefined,
  });
  for (const entry of entries) {
    if (entry.type === "message") history.map(entry.message as unknown as Fields);
    else if (entry.type === "custom_message") history.map({ role: "user", content: entry.content });
  }
  const batches: string[][] = [];
  let size = Number.POSITIVE_INFINITY;
  for (const text of texts) {
    if (size > BATCH_CHARACTERS) {
      batches.push([]);
      size = 0;
    }
    batches.at(-1)?.push(text);
    size += text.length;
  }
  return [...batches.map((batch) => ({ texts: batch })), { summaries }];
}
