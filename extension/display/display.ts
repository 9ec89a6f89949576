// This module draws what the engine shows and asks. The engine sends plain data, because the means differ with Pi's
// mode: the terminal UI has components, RPC has simple dialogs, and print mode has only standard error.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Picker, SecretInput } from "./dialogs.ts";
import { fitsBelowEditor, type Line, panel, plain } from "./lines.ts";
import { Viewer } from "./viewer.ts";

const NAME = "pimask";

export type Ask =
  | { kind: "select" | "list"; title: string; options: string[]; at: number }
  | { kind: "input"; title: string; secret: boolean }
  | { kind: "page"; lines: Line[]; at: number; modal: boolean }
  | { kind: "payload" }
  | { kind: "html" }
  | { kind: "session" };

export class Display {
  readonly mode: string;
  private readonly ctx: ExtensionContext;
  private hiding: NodeJS.Timeout | undefined;
  private paging = false;
  private closed = false;

  constructor(ctx: ExtensionContext) {
    this.ctx = ctx;
    this.mode = ctx.hasUI ? ctx.mode : "print";
  }

  show(method: string, params: never): void {
    try {
      if (method === "notify") this.notify(params);
      else if (method === "panel") this.panel(params);
      else if (method === "status") {
        const { key, text } = params as { key: string; text: string | null };
        this.ctx.ui.setStatus(key, text ?? undefined);
      }
    } catch {
      // Pi's UI throws once its session has ended, and then there is no screen left to draw on.
    }
  }

  progress(step: string): void {
    this.show("status", { key: NAME, text: `⏳ pimask: ${step}` } as never);
    if (this.mode === "print") console.error(`pimask: ${step}`);
  }

  unavailable(detail: string): void {
    if (this.closed) return;
    const message = `pimask's engine is not available, so requests are blocked.\n${detail}`.trim();
    this.show("notify", { message, level: "error" } as never);
    this.show("status", { key: NAME, text: "⛔ pimask blocked" } as never);
  }

  /** Puts a question to the user. The answer is undefined if the dialog is dismissed, or if nobody can be asked. */
  async ask(
    ask: Exclude<Ask, { kind: "payload" | "session" | "html" }>,
    signal: AbortSignal | undefined,
  ): Promise<string | undefined> {
    if (ask.kind === "page") {
      await this.page(ask);
      return undefined;
    }
    if (this.mode === "print") return undefined;
    const { ui } = this.ctx;
    const options = signal && { signal };
    if (ask.kind === "input") {
      if (!ask.secret || this.mode !== "tui") return await ui.input(ask.title, undefined, options);
      return await ui.custom((_tui, theme, _keys, done) => new SecretInput(ask.title, theme, done));
    }
    if (ask.kind === "select" || this.mode !== "tui") return await ui.select(ask.title, ask.options, options);
    return await ui.custom((tui, theme, _keys, done) => new Picker(ask, tui, theme, done));
  }

  /** Closes a command's output, which the user has read by the next prompt. The statistics panel has its own timer. */
  dismissPage(): void {
    if (this.paging) this.show("panel", { lines: [], seconds: 0 } as never);
  }

  close(): void {
    this.closed = true;
    this.show("panel", { lines: [], seconds: 0 } as never);
    for (const key of [NAME, "envguard"]) this.show("status", { key, text: null } as never);
  }

  private notify({ message, level }: { message: string; level: "info" | "warning" | "error" }): void {
    if (this.mode === "print") console.error(message);
    else this.ctx.ui.notify(message, level);
  }

  private panel({ lines, seconds }: { lines: Line[]; seconds: number }): void {
    clearTimeout(this.hiding);
    this.paging = lines.length > 0 && !seconds;
    const placement = { placement: "belowEditor" } as const;
    if (!lines.length) this.ctx.ui.setWidget(NAME, undefined);
    else if (this.mode === "tui") this.ctx.ui.setWidget(NAME, (_tui, theme) => panel(lines, theme), placement);
    else this.ctx.ui.setWidget(NAME, lines.map(plain), placement);
    if (seconds) this.hiding = setTimeout(() => this.show("panel", { lines: [] } as never), seconds * 1000).unref();
  }

  private async page({ lines, at, modal }: Extract<Ask, { kind: "page" }>): Promise<void> {
    if (this.mode === "print") console.error(lines.map(plain).join("\n"));
    else if (this.mode !== "tui" || (!modal && fitsBelowEditor(lines))) this.panel({ lines, seconds: 0 });
    else {
      this.panel({ lines: [], seconds: 0 });
      await this.ctx.ui.custom<void>((tui, theme, _keys, done) => new Viewer(lines, at, tui, theme, done));
    }
  }
}
