// This module owns pimask's handlers for Pi's hooks around tools, prompts and summaries. Pi goes on when most handlers
// throw, so each one catches its failures and answers with what is safe.

import type {
  ExtensionAPI,
  ExtensionContext,
  SessionBeforeCompactEvent,
  SessionBeforeTreeEvent,
} from "@earendil-works/pi-coding-agent";
import { History, type Visitor } from "../content/context.ts";
import { type Fields, isFields } from "../content/json.ts";
import { shared } from "../gate/shared.ts";
import type { Conversation } from "./conversation.ts";
import { abortable } from "./masking.ts";
import { WITHHELD } from "./tools.ts";

/** Returns the conversation of the session that a hook was fired for. */
type Join = (ctx: ExtensionContext) => Conversation;

export function hookTools(pi: ExtensionAPI, join: Join): void {
  pi.on("tool_call", (event, ctx) => join(ctx).tools.call(event, ctx));
  pi.on("tool_result", async (event, ctx) => {
    try {
      return await join(ctx).tools.result(event, ctx);
    } catch {
      return WITHHELD;
    }
  });
}

export function hookInput(pi: ExtensionAPI, join: Join, gate: () => Promise<boolean>): void {
  pi.on("input", async (event, ctx) => {
    const conversation = join(ctx);
    const steering = event.streamingBehavior === "steer";
    // The engine needs the prompt's text only if it may hold one of envguard's bypass headers.
    const text = event.text.includes("<pi-envguard:") ? event.text : "";
    if (!(await gate())) {
      // The engine refuses this call when there is no gate, and in doing so tells the user why the prompt is dropped.
      await conversation.failClosed(conversation.link.call("context", {})).catch(() => {});
      return { action: "handled" };
    }
    if (!text && !conversation.link.wantsInputs) return { action: "continue" };
    type Verdict = { action: "continue" | "transform" | "handled"; text: string; keep?: boolean };
    // Without an engine the prompt goes on to the gate, which blocks it and leaves it in the history.
    const verdict = await conversation.link
      .call<Verdict>("input", { text, source: event.source, steering })
      .catch(() => undefined);
    if (verdict?.keep && ctx.mode === "tui") ctx.ui.setEditorText(event.text);
    if (verdict?.action === "handled" && !verdict.keep && event.images?.length)
      return { action: "transform", text: "" };
    return verdict ?? { action: "continue" };
  });
}

/**
 * Gives Pi masked copies of the messages to summarise. Pi shortens tool results before the gate sees a summary request,
 * and a value that was cut in two would no longer be recognised.
 */
export function hookSummaries(pi: ExtensionAPI, join: Join): void {
  /** `walk` builds the masked copies, and returns a function that puts them in the place of Pi's messages. */
  async function prepare(
    ctx: ExtensionContext,
    kind: string,
    signal: AbortSignal,
    walk: (visitor: Visitor) => () => void,
  ) {
    try {
      const conversation = join(ctx);
      shared.summaries.set(signal, conversation);
      const asked = conversation.link.call<{ allowed: boolean }>("summary", { kind }, signal);
      const { allowed } = await conversation.failClosed(abortable(asked, signal), signal);
      if (!allowed) return { cancel: true };
      const job = conversation.masking.mask({ walk, turn: true, quiet: true, signal });
      const { result: useCopies } = await conversation.failClosed(job, signal);
      useCopies();
      return undefined;
    } catch {
      return { cancel: true };
    }
  }

  pi.on("session_before_compact", ({ preparation, signal }: SessionBeforeCompactEvent, ctx) =>
    prepare(ctx, "compaction", signal, (visitor) => {
      const history = new History(visitor);
      const masked = (messages: unknown[]) => messages.map((message) => history.map(message as Fields));
      const copies = {
        messagesToSummarize: masked(preparation.messagesToSummarize),
        turnPrefixMessages: masked(preparation.turnPrefixMessages),
      };
      return () => {
        Object.assign(preparation, copies);
      };
    }),
  );

  pi.on("session_before_tree", ({ preparation, signal }: SessionBeforeTreeEvent, ctx) => {
    const entries = preparation.entriesToSummarize;
    if (!preparation.userWantsSummary) return undefined;
    return prepare(ctx, "tree", signal, (visitor) => {
      const history = new History(visitor);
      const copies = entries.map((entry) => {
        if (entry.type !== "message") return entry;
        const message = entry.message as unknown as Fields;
        return { ...entry, message: withRealPaths(history.map(message), message) as never };
      });
      return () => {
        for (const [index, copy] of copies.entries()) entries[index] = copy;
      };
    });
  });
}

/**
 * Puts the real paths back into a masked message's tool calls. Pi takes them from there for the list of files that it
 * saves under a branch's summary. The gate masks them again whenever they are sent.
 */
function withRealPaths(masked: Fields, real: Fields): Fields {
  if (!Array.isArray(masked.content) || !Array.isArray(real.content)) return masked;
  // Masking may change a call's id, but keeps the calls in their order.
  const calls = (real.content as Fields[]).filter((block) => block.type === "toolCall");
  const content = (masked.content as Fields[]).map((block) => {
    const realArguments = block.type === "toolCall" ? calls.shift()?.arguments : undefined;
    return isFields(realArguments) && realArguments.path
      ? { ...block, arguments: { ...(block.arguments as Fields), path: realArguments.path } }
      : block;
  });
  return { ...masked, content };
}
