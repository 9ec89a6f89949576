// This module turns the engine's lines into terminal rows. The engine names a style for each segment of a line, and
// only the shim knows the theme's colours and the terminal's size.

import type { Theme } from "@earendil-works/pi-coding-agent";
import { type Component, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

export type Segment = [text: string, style: "" | "title" | "dim" | "mark" | "found"];
export type Line = Segment[];

// This many rows are left free for Pi's editor, its footer and a little of the conversation.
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

/** How many rows pimask may fill in a terminal of this height. */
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

export function border(width: number, theme: Theme): string {
  return theme.fg("border", "─".repeat(width));
}

/** Makes the panel below the editor. It is a component because Pi cuts a widget made of strings at ten lines. */
export function panel(lines: Line[], theme: Theme): Component {
  return { render: (width) => lines.flatMap((line) => wrapped(styled(line, theme), width)), invalidate() {} };
}
