// This module owns the Viewer, which shows output that is too long for the panel, with scrolling and search. The first
// line stays in place as the title.

import type { Theme } from "@earendil-works/pi-coding-agent";
import {
  type Component,
  Input,
  type KeyId,
  matchesKey,
  type TUI,
  truncateToWidth,
  visibleWidth,
} from "@earendil-works/pi-tui";
import { border, type Line, plain, roomInRows, type Segment, styled } from "./lines.ts";

// A word up to this length moves to the next row whole. A longer one is broken where the row ends.
const LONGEST_UNBROKEN_WORD = 30;

/** One row on the screen. It shows the line with the index `line`, from the character at `offset` on. */
interface Row {
  segments: Line;
  line: number;
  offset: number;
}

/** Wraps lines into rows. Pi's own wrapping would drop spaces, and lose the offsets that a search needs. */
function rowsOf(lines: Line[], width: number): Row[] {
  const rows: Row[] = [];
  lines.forEach((segments, line) => {
    let row: Row = { segments: [], line, offset: 0 };
    let used = 0;
    let offset = 0;
    rows.push(row);
    for (const [text, style] of segments) {
      for (const [run] of text.matchAll(/[!-~]+|[^!-~]/gu)) {
        for (let at = 0; at < run.length; ) {
          const ascii = run < "\x7f";
          const needed = ascii && run.length > LONGEST_UNBROKEN_WORD ? 1 : visibleWidth(run.slice(at));
          if (used > 0 && used + needed > width) {
            row = { segments: [], line, offset };
            rows.push(row);
            used = 0;
          }
          const piece = ascii ? run.slice(at, at + width - used) : run;
          row.segments.push([piece, style]);
          used += ascii ? piece.length : visibleWidth(piece);
          at += piece.length;
          offset += piece.length;
        }
      }
    }
  });
  return rows;
}

export class Viewer implements Component {
  private readonly title: Line;
  private readonly lines: Line[];
  private readonly tui: TUI;
  private readonly theme: Theme;
  private readonly done: () => void;
  private rows: Row[] = [];
  private width = 0;
  private readonly opensAt: number;
  private top = 0;
  private typing: Input | undefined;
  private query = "";
  /** The rows in which a match starts. */
  private matches: number[] = [];
  private current = -1;

  constructor(lines: Line[], at: number, tui: TUI, theme: Theme, done: () => void) {
    this.title = lines[0] ?? [];
    this.lines = lines.slice(1);
    this.opensAt = at - 1;
    this.tui = tui;
    this.theme = theme;
    this.done = done;
  }

  private get height(): number {
    return roomInRows(this.tui.terminal.rows + 2);
  }

  render(width: number): string[] {
    if (width !== this.width) {
      this.rows = rowsOf(this.lines, Math.max(2, width - 2));
      if (!this.width) this.top = this.openingRow() - Math.floor(this.height / 2);
      this.width = width;
      this.findMatches();
    }
    this.top = Math.max(0, Math.min(this.top, this.rows.length - this.height));
    const shown = this.rows.slice(this.top, this.top + this.height);
    const found = this.query
      ? ` · ${this.matches.length ? `match ${this.current + 1}/${this.matches.length}, n/N` : "no match"}`
      : "";
    const help = `${this.top + shown.length}/${this.rows.length} · ↑↓ space b g G scroll · / search${found} · esc close`;
    return [
      border(width, this.theme),
      truncateToWidth(` ${styled(this.title, this.theme)}`, width),
      ...shown.map((row) => truncateToWidth(` ${styled(this.highlighted(row), this.theme)}`, width)),
      ...(this.typing ? this.typing.render(width) : [truncateToWidth(` ${this.theme.fg("dim", help)}`, width)]),
      border(width, this.theme),
    ];
  }

  handleInput(data: string): void {
    const is = (...keys: KeyId[]) => keys.some((key) => matchesKey(data, key));
    if (this.typing) this.typing.handleInput(data);
    else if (is("escape", "q", "ctrl+c", "enter")) this.done();
    else if (is("up", "k")) this.top--;
    else if (is("down", "j")) this.top++;
    else if (is("pageUp", "b")) this.top -= this.height;
    else if (is("pageDown", "space")) this.top += this.height;
    else if (is("home", "g")) this.top = 0;
    else if (is("end", "shift+g")) this.top = this.rows.length;
    else if (is("n")) this.jump(this.current + 1);
    else if (is("shift+n")) this.jump(this.current - 1);
    else if (is("/")) this.askForQuery();
  }

  invalidate(): void {}

  private openingRow(): number {
    const inLine = (row: Row) => row.line === this.opensAt;
    const marked = this.rows.findLastIndex((row) => inLine(row) && row.segments.some(([, style]) => style === "mark"));
    return marked >= 0 ? marked : this.rows.findIndex(inLine);
  }

  private askForQuery(): void {
    this.typing = new Input();
    this.typing.onEscape = () => {
      this.typing = undefined;
    };
    this.typing.onSubmit = (query) => {
      this.typing = undefined;
      this.query = query.toLowerCase();
      this.findMatches();
      const firstOnScreen = this.matches.findIndex((row) => row >= this.top);
      this.jump(Math.max(0, firstOnScreen));
    };
  }

  /** Returns the offsets in a row at which the query starts. One is negative if its match began in the row before. */
  private starts(row: Row): number[] {
    const length = plain(row.segments).length;
    const from = Math.max(0, row.offset - this.query.length + 1);
    const line = this.lines[row.line] ?? [];
    const text = (line.length === 1 ? (line[0]?.[0] ?? "") : plain(line))
      .slice(from, row.offset + length + this.query.length - 1)
      .toLowerCase();
    const starts: number[] = [];
    for (let at = text.indexOf(this.query); at >= 0; at = text.indexOf(this.query, at + 1))
      starts.push(from + at - row.offset);
    return starts;
  }

  private findMatches(): void {
    this.matches = this.query
      ? this.rows.flatMap((row, index) => (this.starts(row).some((at) => at >= 0) ? [index] : []))
      : [];
  }

  private jump(match: number): void {
    if (!this.matches.length) return;
    this.current = (match + this.matches.length) % this.matches.length;
    this.top = (this.matches[this.current] as number) - 2;
  }

  private highlighted(row: Row): Line {
    const starts = this.query ? this.starts(row) : [];
    if (!starts.length) return row.segments;
    let offset = 0;
    return row.segments.flatMap(([text, style]) =>
      [...text].map((character): Segment => {
        const inside = starts.some((start) => offset >= start && offset < start + this.query.length);
        offset += character.length;
        return [character, inside ? "found" : style];
      }),
    );
  }
}
