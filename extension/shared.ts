// State that belongs to the process. Pi evaluates this extension again on /reload and for each sub-agent.

import type { Engine } from "./engine.ts";

export type Method = "stream" | "streamSimple" | "streamDeferred" | "classify" | "generateImages";

export interface RequestOptions {
  sessionId?: string;
  signal?: AbortSignal;
  onPayload?: (payload: unknown, model: unknown) => unknown;
}

export interface ModelRequest {
  method: Method;
  model: { api: string; provider: string; id: string };
  context: object;
  options: RequestOptions | undefined;
  /** Passes a masked request on to Pi. */
  send(context: object, options: RequestOptions | undefined): unknown;
}

/** A conversation, as the gate knows it. */
export interface Handler {
  readonly sessionId: string | undefined;
  readonly alive: boolean;
  /** Its entries in the session. A sub-agent is handed real values, and has to know them. */
  records?(): object[];
  handle(request: ModelRequest): Promise<unknown>;
}

interface Shared {
  /** The first that is alive is the main conversation. */
  handlers: Set<Handler>;
  summaries: WeakMap<AbortSignal, Handler>;
  /** Contexts that have passed the gate: a virtual model sends its context through again. */
  masked: WeakSet<object>;
  gated: WeakSet<object>;
  /** The entries of the session that is being forked. */
  forked?: object[] | undefined;
  spare?: Engine | undefined;
  startedEarly?: boolean;
}

const KEY = Symbol.for("pimask.shared.1");
const holder = globalThis as { [KEY]?: Shared };
holder[KEY] ??= { handlers: new Set(), summaries: new WeakMap(), masked: new WeakSet(), gated: new WeakSet() };

export const shared: Shared = holder[KEY];
