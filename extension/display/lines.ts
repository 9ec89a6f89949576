// The engine's lines, in the theme's colours.

import type { Theme } from "@earendil-works/pi-coding-agent";
import { type Component, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

export type Segment = [text: string, style: "" | "title" | "dim" | "mark" | "found"];
export type Line = Segment[];

// Pi's editor, its footer and a little of the conversation.
const ROWS_AROUND = 10;

export function plain(line: Line): string {
  return line.map(([text]) => text).join("");
}

export function styled(line: Line, theme: Theme): string {
  return line
    .map(([text, style]) => {
      if (!text || !style) return text;
      if (style === "found") return theme.inverse(text);
      return style === "dim"
        ? theme.fg("muted", text)
        : theme.bold(theme.fg(style === "mark" ? "warning" : "accent", text));
    })
    .join("");
}

export function roomInRows(rows: number | undefined): number {
  return Math.max(5, (rows ?? 24) - ROWS_AROUND);
}

export function fitsBelowEditor(lines: Line[]): boolean {
  const width = (process.stdout.columns ?? 80) - 2;
  const rows = lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(visibleWidth(plain(line)) / width)), 0);
  return rows <= roomInRows(process.stdout.rows);
}

export function wrapped(text: string, width: number): string[] {
  return wrapTextWithAnsi(text, Math.max(1, width - 2)).map((row) => ` ${row}`);
}

export function rule(width: number, theme: Theme): string {
  return theme.fg("border", "─".repeat(width));
}

/** Unlike a widget made of strings, this is not cut at ten lines. */
export function panel(lines: Line[], theme: Theme): Component {
  return { render: (width) => lines.flatMap((line) => wrapped(styled(line, theme), width)), invalidate() {} };
}
