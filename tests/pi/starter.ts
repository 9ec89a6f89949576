// An extension that starts programs in each of the ways that Node and Pi have, and shows what they print.

import { exec, execFile, execFileSync, execSync, fork, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

type Options = { env?: NodeJS.ProcessEnv };

async function output(child: ReturnType<typeof spawn>): Promise<string> {
  let text = "";
  child.stdin?.end();
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => (text += chunk));
  await once(child, "close");
  return text;
}

export default function starter(pi: ExtensionAPI): void {
  const ways: Record<string, (file: string, args: string[], options: Options) => unknown> = {
    spawn: (file, args, options) => output(spawn(file, args, options)),
    detached: (file, args, options) => output(spawn(file, args, { ...options, detached: true })),
    fork: (file, args, options) => output(fork(file, args, { ...options, silent: true })),
    exec: (command, _, options) => output(exec(command, options)),
    async execFile(file, args, options) {
      const running = promisify(execFile)(file, args, options);
      running.child.stdin?.end();
      return (await running).stdout;
    },
    pi: async (file, args) => (await pi.exec(file, args)).stdout,
    spawnSync: (file, args, options) => spawnSync(file, args, options).stdout,
    execFileSync: (file, args, options) => execFileSync(file, args, options),
    execSync: (command, _, options) => execSync(command, options),
  };

  pi.registerCommand("start", {
    async handler(order, ctx) {
      const { way, words, env } = JSON.parse(order);
      ctx.ui.notify(`printed: ${await ways[way]?.(words[0], words.slice(1), { env })}`);
    },
  });
}
