// Plays a series of requests through one Masking, and each of them through a new one, which can reuse nothing.
// It reads the steps of a series from each line of its input, and answers with both outcomes of every request.

import { createInterface } from "node:readline";
import { mapContext } from "../../extension/content/context.ts";
import type { Fields } from "../../extension/content/json.ts";
import { Masking } from "../../extension/conversation/masking.ts";

type Step =
  | ["append", Fields]
  | ["edit", "history" | "copy", place: number, key: number, value: unknown]
  | ["protect", string]
  | ["clone"]
  | ["cut", from: number, count: number]
  | ["request", turn: boolean];

interface Facts {
  new: [number, string, boolean][];
  printed?: [number, string][];
  fresh: number[];
  attachments: string[];
  size: number;
}

/** Returns a function that masks requests, with a stand-in for the engine that puts the words in capitals. */
function masker(words: string[]) {
  const held = new Map<number, { source: string; flag: boolean; commands: string[] }>();
  let calls: Facts[] = [];
  const engine = { notify() {} };
  const link = {
    with: (work: (started: object) => unknown) => work({ engine, keyId: "key", remembersAll: true }),
    converse(_: unknown, __: string, facts: Facts) {
      calls.push(facts);
      for (const [id, source, flag] of facts.new) held.set(id, { source, flag, commands: [] });
      for (const [id, command] of facts.printed ?? []) held.get(id)?.commands.push(command);
      const masked = [...held].map(([id, { source, flag }]) => [
        id,
        words.includes(source) ? `${source.toUpperCase()}${flag ? "?" : "!"}` : null,
      ]);
      return { enabled: true, idle: false, masked, refused: words.length ? facts.attachments : [], leftOut: "out" };
    },
  };
  const masking = new Masking(link as never);
  return async (messages: Fields[], turn: boolean) => {
    calls = [];
    const { result } = await masking.mask({ walk: (visitor) => mapContext({ messages }, visitor), turn });
    const { size, attachments } = calls.at(-1) as Facts;
    const fresh = calls.map((facts) => facts.fresh.map((id) => held.get(id)?.source));
    const printed = [...held.values()].flatMap(({ source, commands }) => commands.map((each) => `${each}: ${source}`));
    return { copy: result.messages as Fields[], fresh, size, attachments, printed };
  };
}

function containers(value: unknown): Fields[] {
  return typeof value === "object" && value ? [value as Fields, ...Object.values(value).flatMap(containers)] : [];
}

/** Replaces, adds or, for null, removes one item somewhere inside the messages. */
function edit(messages: Fields[], place: number, index: number, value: unknown): void {
  const all = messages.flatMap(containers);
  const target = all[place % all.length];
  if (!target) return;
  const keys = Object.keys(target);
  const at = index % (keys.length + 1);
  if (Array.isArray(target)) target.splice(at, 1, ...(value === null ? [] : [value]));
  else if (value === null) delete target[keys[at] ?? ""];
  else target[keys[at] ?? `key${at}`] = value;
}

async function play(steps: Step[]): Promise<string[]> {
  const words: string[] = [];
  const mask = masker(words);
  const messages = { history: [] as Fields[], copy: [] as Fields[] };
  const outcomes: string[] = [];
  let time = 0;
  for (const step of steps) {
    if (step[0] === "append") messages.history.push({ ...step[1], timestamp: ++time });
    else if (step[0] === "cut") messages.history.splice(step[1], step[2]);
    else if (step[0] === "edit") edit(messages[step[1]], step[2], step[3], step[4]);
    else if (step[0] === "protect") words.push(step[1]);
    else if (step[0] === "clone") messages.history = structuredClone(messages.history);
    else {
      const reusing = await mask(messages.history, step[1]);
      outcomes.push(JSON.stringify([reusing, await masker(words)(messages.history, step[1])]));
      messages.copy = reusing.copy;
    }
  }
  return outcomes;
}

for await (const line of createInterface({ input: process.stdin })) console.log(`[${await play(JSON.parse(line))}]`);
