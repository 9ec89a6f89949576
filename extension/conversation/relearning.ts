// This module gives the engine a session's whole past when the engine cannot read the values saved in it, as on another
// machine. A summary holds real values without the context by which they were found, so they can only be found again in
// the messages that the summary replaced.

import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { History } from "../content/context.ts";
import type { Fields } from "../content/json.ts";

const BATCH_CHARACTERS = 4 << 20;
const LONGEST_SECRET_OUTPUT = 20_000;

export interface Batch {
  texts?: string[];
  summaries?: string[];
}

/**
 * Returns the parameters of each `learn` call. A session with no summary needs none, since each of its requests still
 * holds every value in its context.
 */
export function batchesOf(entries: readonly SessionEntry[], keyId: string): Batch[] {
  const summaries = entries.flatMap((entry) => ("summary" in entry ? [entry.summary] : []));
  if (!summaries.length) return [];
  const texts = new Set(summaries);
  let latest = "";
  const history = new History({
    keyId,
    off: true,
    text(text) {
      texts.add(text);
      latest = text;
      return text;
    },
    printed(command) {
      if (latest.length <= LONGEST_SECRET_OUTPUT) texts.add(asRun(command, latest));
    },
    attachment: () => undefined,
  });
  for (const entry of entries) {
    if (entry.type === "message" && entry.message.role === "bashExecution")
      texts.add(asRun(entry.message.command, entry.message.output));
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

/** Writes a command with its output as Pi does for the user's own commands, which is a form that the engine reads. */
function asRun(command: string, output: string): string {
  return `Ran \`${command}\`\n\`\`\`\n${output}\n\`\`\``;
}
