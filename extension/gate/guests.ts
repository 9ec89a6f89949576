// This module puts the tool guards in front of guests: sessions in this process that have not loaded pimask, such as a
// sub-agent's. The gate restores their replies, so their tools get real values. Pi has no hook for another session's
// tools, so its ExtensionRunner is wrapped.

import type {
  ExtensionContext,
  ToolCallEvent,
  ToolCallEventResult,
  ToolResultEvent,
} from "@earendil-works/pi-coding-agent";
import { WITHHELD } from "../conversation/tools.ts";
import { UNAVAILABLE } from "./gate.ts";
import { mainHandler, shared } from "./shared.ts";

/** The part of Pi's ExtensionRunner through which a session's tool calls pass. */
interface Runner {
  createContext(): ExtensionContext;
  hasHandlers(event: string): boolean;
  emitToolCall(event: ToolCallEvent): Promise<ToolCallEventResult | undefined>;
  emitToolResult(event: ToolResultEvent): Promise<object | undefined>;
}

/** Wraps one copy of ExtensionRunner, so that the main conversation checks each call that no other has checked. */
export function guardGuests(runnerClass: unknown): void {
  const runner = (runnerClass as { prototype?: Runner } | undefined)?.prototype;
  if (!runner?.emitToolCall || !runner.emitToolResult || shared.gated.has(runner)) return;
  shared.gated.add(runner);
  const { hasHandlers, emitToolCall, emitToolResult } = runner;

  runner.hasHandlers = function (event) {
    return event === "tool_call" || event === "tool_result" || hasHandlers.call(this, event);
  };

  runner.emitToolCall = async function (event) {
    const verdict = await emitToolCall.call(this, event);
    if (verdict?.block || shared.checkedCalls.has(event)) return verdict;
    const tools = mainHandler()?.tools;
    if (!tools) return { block: true, reason: UNAVAILABLE };
    return (await tools.call(event, this.createContext())) ?? verdict;
  };

  runner.emitToolResult = async function (event) {
    const theirs = await emitToolResult.call(this, event);
    try {
      const ours = await mainHandler()?.tools?.result({ ...event, ...theirs }, this.createContext());
      return ours ? { ...theirs, ...ours } : theirs;
    } catch {
      return WITHHELD;
    }
  };
}
