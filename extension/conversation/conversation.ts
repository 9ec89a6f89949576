// This module owns the Conversation, which stands for one Pi session. The gate hands it each of the session's model
// requests. It has the request masked, sends it on and restores the reply, and it turns any failure into a block.

import type { ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { mapContext, type Visitor } from "../content/context.ts";
import { type Fields, textsOf } from "../content/json.ts";
import { withNote } from "../content/note.ts";
import { mapPayload, sameTexts } from "../content/payload.ts";
import { withoutStaleThinking } from "../content/stale.ts";
import { Blocked, Unavailable } from "../engine/engine.ts";
import { Link } from "../engine/link.ts";
import { UNAVAILABLE } from "../gate/gate.ts";
import { type Handler, type ModelRequest, type RequestOptions, shared } from "../gate/shared.ts";
import { Masking, type Sent } from "./masking.ts";
import { Reply, type ReplyOptions } from "./reply.ts";
import { Tools } from "./tools.ts";

export class Conversation implements Handler {
  readonly sessionId: string;
  readonly link: Link;
  readonly masking: Masking;
  readonly tools: Tools;
  private readonly ctx: ExtensionContext;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, gate: Promise<boolean>) {
    this.ctx = ctx;
    this.sessionId = ctx.sessionManager.getSessionId();
    this.link = new Link(pi, ctx, gate);
    this.masking = new Masking(this.link);
    this.tools = new Tools(pi, this);
  }

  /** Whether the session still exists. Pi fires no event on disposing of one, but its context then throws when read. */
  get alive(): boolean {
    try {
      return this.ctx.cwd !== undefined;
    } catch {
      this.link.close();
      return false;
    }
  }

  async handle(request: ModelRequest): Promise<unknown> {
    const { method, model, options } = request;
    const turn = options?.sessionId === this.sessionId;
    if (method === "streamDeferred") {
      // This call only fetches the reply to an earlier request, so it holds nothing to mask. Nothing tells whether that
      // request was masked, so the reply is restored in any case.
      const sent = { masked: false, mayHoldPlaceholders: true, idle: false };
      return this.restored(request.send(request.context, options), options, { turn: true, sent });
    }
    const { result, note, sent } = await this.failClosed(
      this.masking.mask({
        walk: (visitor) => mapContext(request.context, visitor),
        turn,
        whole: !turn && options?.signal !== undefined && shared.summaries.has(options.signal),
        provider: model.provider,
        signal: options?.signal,
      }),
      options?.signal,
    );
    const onPayload = (payload: unknown, target: unknown) => this.maskAdditions(request, sent, note, payload, target);
    const send = (context: Fields) => {
      if (sent.masked) shared.masked.add(context);
      return request.send(context, { ...options, onPayload });
    };
    if (method !== "stream" && method !== "streamSimple")
      return await this.failClosed(this.restoredResult((await send(result)) as Fields, sent), options?.signal);
    const noted = note ? withNote(result, note, model) : result;
    // An extension's provider may pass a request on to another. Its stale thinking is gone by then, and so are the
    // records that vouch for the rest.
    if (shared.pastGate.getStore()) return this.restored(send(noted), options, { turn, sent });
    const { context, recordFor } = withoutStaleThinking(noted, (request.context as Fields).messages as Fields[], model);
    return this.restored(send(context), options, { turn, sent, recordFor });
  }

  /** The second check: rejects if a payload that did not pass the gate holds anything protected. */
  async check(payload: unknown, provider: string, signal: AbortSignal | undefined): Promise<void> {
    const walk = (visitor: Visitor) => mapPayload(payload, visitor);
    await this.failClosed(this.masking.mask({ walk, turn: false, ungated: true, provider, signal }), signal);
  }

  /**
   * Awaits `work`, and turns a failure into an error whose text holds no value. If the engine is not there to tell the
   * user why, the shim does.
   */
  async failClosed<T>(work: Promise<T>, signal?: AbortSignal): Promise<T> {
    try {
      return await work;
    } catch (error) {
      throw this.blocking(error, signal);
    }
  }

  private blocking(error: unknown, signal: AbortSignal | undefined): Error {
    if (signal?.aborted) return new Error("Request was aborted");
    if (error instanceof Blocked) return error;
    this.link.display.unavailable(error instanceof Unavailable ? error.message : "");
    return new Error(UNAVAILABLE);
  }

  /** Passes on the events of a streamed reply, restored. */
  private async *restored(stream: unknown, options: RequestOptions | undefined, reply: Omit<ReplyOptions, "called">) {
    const called = (calls: ToolCall[]) => this.tools.noteSaid(options?.sessionId ?? "", calls);
    try {
      yield* new Reply(this.link, { ...reply, called }).restore(stream as never);
    } catch (error) {
      throw this.blocking(error, options?.signal);
    }
  }

  /** Restores a result that does not stream: a classifier's answers, or the text beside generated images. */
  private async restoredResult(result: Fields, sent: Sent): Promise<Fields> {
    if (!sent.mayHoldPlaceholders) return result;
    const parts =
      "answers" in result ? [result.answers] : ((result.output ?? []) as Fields[]).map((block) => block.text ?? null);
    const blocks = parts.map((content) => ({ content }));
    const restored = await this.link.call<unknown[]>("message_end", { blocks, turn: false, masked: sent.masked });
    if ("answers" in result) return { ...result, answers: restored[0] ?? result.answers };
    const output = (result.output as Fields[] | undefined)?.map((block, index) =>
      restored[index] ? { ...block, text: restored[index] } : block,
    );
    return { ...result, output };
  }

  /**
   * Lets other extensions edit the provider's payload, and masks whatever they add. They do so inside `onPayload`,
   * either in place or by returning a new payload.
   */
  private async maskAdditions(
    { options, model }: ModelRequest,
    sent: Sent,
    note: string,
    payload: unknown,
    target: unknown,
  ): Promise<unknown> {
    let edited = payload;
    if (options?.onPayload) {
      const before = textsOf(payload);
      edited = (await options.onPayload(payload, target)) ?? payload;
      if (!sameTexts(before, textsOf(edited))) {
        const old = new Set(before);
        const added = edited;
        const job = this.masking.mask({
          walk: (visitor) => mapPayload(added, visitor, old, note),
          turn: false,
          provider: model.provider,
          signal: options.signal,
        });
        const additions = await this.failClosed(job, options.signal);
        edited = additions.result;
        sent.masked &&= additions.sent.masked;
        sent.mayHoldPlaceholders ||= additions.sent.mayHoldPlaceholders;
        sent.idle = additions.sent.idle;
      }
    }
    this.link.lastPayload = edited;
    return edited;
  }
}
