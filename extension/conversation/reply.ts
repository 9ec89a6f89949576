// This module restores one reply. The pieces that stream are restored only to be displayed. The final message is
// restored again as a whole, and that is what Pi saves and what its tools run.

import {
  type AssistantMessage,
  type AssistantMessageEvent,
  parseStreamingJson,
  type ToolCall,
} from "@earendil-works/pi-ai";
import { type Fields, isTooDeep, textsOf } from "../content/json.ts";
import { contentField, restoredBlock } from "../content/said.ts";
import type { Link } from "../engine/link.ts";
import type { Sent } from "./masking.ts";

// A tool call's arguments are parsed again only once they have grown by this share. Parsing them on every delta would
// take quadratic time.
const REPARSE_AFTER = 1 / 16;

let replies = 0;

/** What has been displayed so far of one block of the reply. */
interface Shown {
  text: string;
  /** The first half of a surrogate pair, which has to wait for the second. */
  half: string;
  /** The length that `text` had when `arguments` was last parsed from it. */
  parsedAt: number;
  arguments: unknown;
  /** Whether the engine still has a stream for this block, in which it may be holding text back. */
  open: boolean;
}

export interface ReplyOptions {
  turn: boolean;
  /**
   * How the request went out. Read it only once the reply has begun, since an addition to the payload can change it.
   */
  sent: Sent;
  /** Is told the reply's tool calls as the model wrote them. */
  called(calls: ToolCall[]): void;
  /** Is given the reply as the model wrote it, and returns further fields to save with it. */
  recordFor?(said: Fields): Fields;
}

export class Reply {
  private readonly link: Link;
  private readonly options: ReplyOptions;
  private readonly name = ++replies;
  private readonly shown = new Map<number, Shown>();

  constructor(link: Link, options: ReplyOptions) {
    this.link = link;
    this.options = options;
  }

  async *restore(
    source: AsyncIterable<AssistantMessageEvent> & { result(): Promise<AssistantMessage> },
  ): AsyncGenerator<AssistantMessageEvent> {
    const { sent } = this.options;
    for await (const event of source) {
      if (event.type === "done" || event.type === "error") break;
      if (sent.idle || !sent.mayHoldPlaceholders) yield event;
      else yield* this.step(event);
    }
    const said = await source.result();
    const restored = sent.mayHoldPlaceholders ? await this.whole(said) : said;
    const message = { ...restored, ...this.options.recordFor?.(said as unknown as Fields) };
    if (sent.spared) {
      const words = (message.content as unknown as Fields[]).map((block) => block[contentField(block) ?? ""]);
      const texts = textsOf(words.filter((content) => !isTooDeep(content)));
      await this.link.call("learn", { texts, summaries: texts });
    }
    const reason = message.stopReason as never;
    yield reason === "error" || reason === "aborted"
      ? { type: "error", reason, error: message }
      : { type: "done", reason, message };
  }

  private async *step(
    event: Exclude<AssistantMessageEvent, { type: "done" | "error" }>,
  ): AsyncGenerator<AssistantMessageEvent> {
    if (!("contentIndex" in event)) {
      yield { ...event, partial: this.partial(event.partial) };
      return;
    }
    const { contentIndex } = event;
    const shown = this.shown.get(contentIndex) ?? { text: "", half: "", parsedAt: 0, arguments: {}, open: false };
    this.shown.set(contentIndex, shown);
    const ends = event.type.endsWith("_end");
    if ("delta" in event || (ends && shown.open)) {
      const delta = await this.feed(contentIndex, shown, "delta" in event ? event.delta : "", event.type, ends);
      const type = event.type.replace("_end", "_delta") as "text_delta";
      if (delta) yield { type, contentIndex, delta, partial: this.partial(event.partial) };
      if (!ends) return;
    }
    if (event.type === "toolcall_end") {
      const [toolCall] = await this.blocks([event.toolCall as unknown as Fields]);
      shown.arguments = toolCall?.arguments;
      yield { ...event, toolCall: toolCall as never, partial: this.partial(event.partial) };
    } else if ("content" in event) {
      // Some providers give a block whole, with no delta.
      if (!shown.text) await this.feed(contentIndex, shown, event.content, event.type, true);
      yield { ...event, content: shown.text, partial: this.partial(event.partial) };
    } else {
      yield { ...event, partial: this.partial(event.partial) };
    }
  }

  /** Gives the engine the next piece of a block, and returns the restored text that can be shown now. */
  private async feed(index: number, shown: Shown, piece: string, type: string, end: boolean): Promise<string> {
    const text = shown.half + piece;
    shown.half = !end && /[\ud800-\udbff]$/.test(text) ? text.slice(-1) : "";
    shown.open = !end;
    const json = type.startsWith("toolcall");
    const update = {
      stream: `${this.name}.${index}`,
      delta: text.slice(0, text.length - shown.half.length),
      json,
      end,
    };
    const delta = await this.link.call<string>("message_update", update);
    shown.text += delta;
    if (json && shown.text.length > shown.parsedAt * (1 + REPARSE_AFTER)) {
      shown.arguments = parseStreamingJson(shown.text);
      shown.parsedAt = shown.text.length;
    }
    return delta;
  }

  /**
   * Builds the message so far from the restored text. Pi's own partial message cannot be passed on: it is shared, holds
   * placeholders, and may be ahead of its event.
   */
  private partial(partial: AssistantMessage): AssistantMessage {
    const content = partial.content.flatMap((block, index): unknown[] => {
      const shown = this.shown.get(index);
      if (block.type === "toolCall") {
        return [{ type: block.type, id: block.id, name: block.name, arguments: shown?.arguments ?? {} }];
      }
      return [{ ...block, [contentField(block as unknown as Fields) ?? "text"]: shown?.text ?? "" }];
    });
    return { ...partial, content: content as AssistantMessage["content"] };
  }

  private async whole(message: AssistantMessage): Promise<AssistantMessage> {
    const open = [...this.shown].filter(([, shown]) => shown.open).map(([index]) => `${this.name}.${index}`);
    this.options.called(message.content.filter((block) => block.type === "toolCall"));
    const content = await this.blocks(message.content as unknown as Fields[], open);
    return { ...message, content: content as unknown as AssistantMessage["content"] };
  }

  /** Restores whole blocks. `streams` is given only for the final message, and names the streams that did not end. */
  private async blocks(blocks: Fields[], streams?: string[]): Promise<Fields[]> {
    const contents = blocks.map((block) => ({
      // Arguments that are too deep for the engine stay as they are. Their call is refused.
      content: isTooDeep(block.arguments) ? null : (block[contentField(block) ?? ""] ?? null),
      tool: block.type === "toolCall" ? block.name : undefined,
    }));
    return await this.link.with(async ({ engine, keyId }) => {
      const params = {
        blocks: contents,
        turn: this.options.turn,
        masked: this.options.sent.masked,
        last: streams !== undefined,
        streams,
      };
      const restored = await this.link.converse<unknown[]>(engine, "message_end", params);
      return blocks.map((block, index) =>
        restored[index] === null ? block : restoredBlock(block, restored[index], keyId),
      );
    });
  }
}
