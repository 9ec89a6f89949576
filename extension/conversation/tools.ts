// Has the engine check each tool call before it runs, and edit the results that need it before Pi saves them.

import type {
  ExtensionAPI,
  ExtensionContext,
  ToolCallEvent,
  ToolCallEventResult,
  ToolResultEvent,
} from "@earendil-works/pi-coding-agent";
import type { Fields } from "../content/json.ts";
import { UNAVAILABLE } from "../gate/gate.ts";
import { shared } from "../gate/shared.ts";
import type { Conversation } from "./conversation.ts";

const CALLS_KEPT = 256;

/** What Pi gets in place of a result that should have been edited and could not be. */
export const WITHHELD = { content: [{ type: "text" as const, text: UNAVAILABLE }], details: {}, isError: true };

interface Verdict {
  refusal?: string;
  input?: Fields | null;
  redact?: boolean;
  searches?: boolean;
}

export class Tools {
  private readonly pi: ExtensionAPI;
  private readonly conversation: Conversation;
  /** The arguments of recent calls as the model wrote them, by the call's id. */
  private readonly said = new Map<string, unknown>();
  /** The running calls whose result the engine wants to see, and whether to redact it. */
  private readonly watched = new Map<string, boolean>();

  constructor(pi: ExtensionAPI, conversation: Conversation) {
    this.pi = pi;
    this.conversation = conversation;
  }

  noteSaid(id: string, said: unknown): void {
    this.said.set(id, said);
    if (this.said.size > CALLS_KEPT) this.said.delete(this.said.keys().next().value as string);
  }

  /** `ctx` belongs to the session that makes the call, which may be a sub-agent's. */
  async call(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
    shared.checkedCalls.add(event);
    const { toolCallId: id, toolName: tool, input } = event;
    const builtin = this.pi.getAllTools().some((info) => info.name === tool && info.sourceInfo?.source === "builtin");
    const provenance = builtin ? "builtin" : "third-party";
    const params = { id, tool, input, said: this.said.get(id), provenance, cwd: ctx.cwd };
    const verdict = await this.conversation
      .closed(this.conversation.link.call<Verdict>("tool_call", params, ctx.signal), ctx.signal)
      .catch((error: Error): Verdict => ({ refusal: error.message }));
    this.said.delete(id);
    if (verdict.refusal) return { block: true, reason: verdict.refusal };
    if (verdict.redact || verdict.searches) this.watched.set(nameOf(event, ctx), verdict.redact === true);
    if (verdict.input) {
      // Only a change in place reaches the tool, and it is not saved.
      for (const key of Object.keys(input)) if (!(key in verdict.input)) delete (input as Fields)[key];
      Object.assign(input, verdict.input);
    }
    return undefined;
  }

  /** The edited result, if there is anything to edit. A result is looked at only once. */
  async result(event: ToolResultEvent, ctx: ExtensionContext): Promise<object | undefined> {
    const redact = this.watched.get(nameOf(event, ctx));
    if (!this.watched.delete(nameOf(event, ctx))) return undefined;
    const { details, structuredContent } = event;
    const asked = this.conversation.link.call<{ texts: string[] | null; data: Fields | null }>("tool_result", {
      tool: event.toolName,
      texts: event.content.map((block) => (block.type === "text" ? block.text : "")),
      data: redact ? { details, structuredContent } : null,
      path: typeof event.input.path === "string" ? event.input.path : "",
      cwd: ctx.cwd,
      redact,
    });
    const edited = await this.conversation.closed(asked);
    if (!edited.texts && !edited.data) return undefined;
    return {
      content: event.content.map((block, i) =>
        block.type === "text" ? { ...block, text: edited.texts?.[i] ?? block.text } : block,
      ),
      details: edited.data?.details ?? details,
      structuredContent: edited.data?.structuredContent ?? structuredContent,
    };
  }
}

/** A call's id is unique only within its session. */
function nameOf(event: { toolCallId: string }, ctx: ExtensionContext): string {
  return `${ctx.sessionManager.getSessionId()} ${event.toolCallId}`;
}
