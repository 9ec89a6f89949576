// This module owns the state that belongs to the whole process. Pi evaluates the extension again on /reload and for
// each sub-agent, so the state is kept on `globalThis`, where every evaluation finds it. An older release may be using
// the same object, so its fields keep their names.

import { AsyncLocalStorage } from "node:async_hooks";
import type { Model } from "../content/model.ts";
import type { Tools } from "../conversation/tools.ts";
import type { Engine } from "../engine/engine.ts";
import type { Link } from "../engine/link.ts";

export type Method = "stream" | "streamSimple" | "streamDeferred" | "classify" | "generateImages";

export interface RequestOptions {
  sessionId?: string;
  signal?: AbortSignal;
  onPayload?: (payload: unknown, model: unknown) => unknown;
}

export interface ModelRequest {
  method: Method;
  model: Model;
  context: object;
  options: RequestOptions | undefined;
  /** Passes a masked request on to Pi. */
  send(context: object, options: RequestOptions | undefined): unknown;
}

/** A conversation, as the gate knows it. */
export interface Handler {
  readonly sessionId: string | undefined;
  readonly alive: boolean;
  readonly link?: Link;
  readonly tools?: Tools;
  /** Rejects if this payload, which cannot be masked any more, holds anything protected. */
  check?(payload: unknown, provider: string, signal: AbortSignal | undefined): Promise<void>;
  handle(request: ModelRequest): Promise<unknown>;
}

interface Shared {
  /** Every conversation in the process, oldest first. The first that is alive is the main one. */
  handlers: Set<Handler>;
  /** A summary request has no id of its session, so its conversation is looked up by its abort signal. */
  summaries: WeakMap<AbortSignal, Handler>;
  /** The contexts that are masked already. An extension's provider may pass one on to another through the runtime. */
  masked: WeakSet<object>;
  /** The prototypes that are wrapped already. */
  gated: WeakSet<object>;
  /** Is true inside the code that sends a masked request, so that the second check does not scan it again. */
  pastGate: AsyncLocalStorage<boolean>;
  /** The tool_call events that pimask has seen. */
  checkedCalls: WeakSet<object>;
  /**
   * For each variable that a session has set: its earlier value under `undefined`, then each session's, oldest first.
   */
  variables: Map<string, Map<object | undefined, string | undefined>>;
  /** What the user had chosen in the session that ended last. */
  choices?: object | undefined;
  wrapCopy?: (classes: object) => boolean;
  fetchWrapped?: boolean;
  clientsWrapped?: boolean;
  sharingWrapped?: boolean;
  /** The entries of the session that is being forked. */
  forked?: object[] | undefined;
  /** An engine that was started while Pi loaded, and that no session has taken over yet. */
  spare?: Engine | undefined;
  startedEarly?: boolean;
}

export const SHARED = Symbol.for("pimask.shared.1");

// After an update and a /reload, the object is an older release's, and lacks the newer fields.
const holder = globalThis as { [SHARED]?: Partial<Shared> };
holder[SHARED] ??= {};
export const shared: Shared = Object.assign(holder[SHARED], {
  handlers: new Set<Handler>(),
  summaries: new WeakMap(),
  masked: new WeakSet(),
  gated: new WeakSet(),
  pastGate: new AsyncLocalStorage<boolean>(),
  checkedCalls: new WeakSet(),
  variables: new Map(),
  ...holder[SHARED],
});

/** The conversation that answers for requests and tool calls of no known session. */
export function mainHandler(): Handler | undefined {
  return [...shared.handlers].find((handler) => handler.alive);
}
