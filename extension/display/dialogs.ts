// This module owns the two dialogs that Pi lacks: a long list that can be searched, and an input that hides what is
// typed.

import { getSelectListTheme, type Theme } from "@earendil-works/pi-coding-agent";
import { type Component, Input, matchesKey, SelectList, type TUI } from "@earendil-works/pi-tui";
import { border, roomInRows, wrapped } from "./lines.ts";

// These keys work the list. Any other key edits the search.
const LIST_KEYS = ["up", "down", "pageUp", "pageDown", "enter", "escape", "ctrl+c"] as const;

type Done = (answer: string | undefined) => void;

function framed(title: string, body: string[], help: string, width: number, theme: Theme): string[] {
  const [first = "", ...rest] = title.split("\n");
  return [
    border(width, theme),
    ...wrapped(theme.bold(theme.fg("accent", first)), width),
    ...rest.flatMap((line) => wrapped(theme.fg("muted", line), width)),
    ...body,
    ...wrapped(theme.fg("dim", help), width),
    border(width, theme),
  ];
}

/** A list that narrows to the options which hold every word that the user types. */
export class Picker implements Component {
  private readonly search = new Input();
  private readonly title: string;
  private readonly options: string[];
  private readonly rows: number;
  private readonly theme: Theme;
  private readonly done: Done;
  private list: SelectList;

  constructor(ask: { title: string; options: string[]; at: number }, tui: TUI, theme: Theme, done: Done) {
    this.title = ask.title;
    this.options = ask.options;
    this.rows = roomInRows(tui.terminal.rows - 2);
    this.theme = theme;
    this.done = done;
    this.list = this.filtered();
    this.list.setSelectedIndex(ask.at);
  }

  render(width: number): string[] {
    const body = [...this.search.render(width), ...this.list.render(width)];
    return framed(this.title, body, "type to search · ↑↓ move · enter choose · esc close", width, this.theme);
  }

  handleInput(data: string): void {
    if (LIST_KEYS.some((key) => matchesKey(data, key))) {
      this.list.handleInput(data);
    } else {
      this.search.handleInput(data);
      this.list = this.filtered();
    }
  }

  invalidate(): void {}

  private filtered(): SelectList {
    const words = this.search.getValue().toLowerCase().split(" ");
    const items = this.options
      .filter((option) => words.every((word) => option.toLowerCase().includes(word)))
      .map((option) => ({ value: option, label: option }));
    const list = new SelectList(items, this.rows, getSelectListTheme());
    list.onSelect = (item) => this.done(item.value);
    list.onCancel = () => this.done(undefined);
    return list;
  }
}

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";

/** An input that shows one dot for each character, so that a secret never appears on the screen. */
export class SecretInput implements Component {
  private readonly input = new Input();
  private readonly title: string;
  private readonly theme: Theme;
  private readonly done: Done;
  // Pi's input removes the line breaks from a paste, and a private key needs them. So such a paste is kept here.
  private pasted = "";

  constructor(title: string, theme: Theme, done: Done) {
    this.title = title;
    this.theme = theme;
    this.done = done;
    this.input.onSubmit = (value) => done(this.pasted + value);
    this.input.onEscape = () => done(undefined);
  }

  render(width: number): string[] {
    const length = [...(this.pasted + this.input.getValue())].length;
    const dots = `> ${"•".repeat(Math.min(length, Math.max(0, width - 12)))}${this.theme.fg("dim", ` ${length}`)}`;
    return framed(this.title, [dots], "enter go on · esc cancel", width, this.theme);
  }

  handleInput(data: string): void {
    if (matchesKey(data, "ctrl+c")) this.done(undefined);
    else if (data.startsWith(PASTE_START) && data.endsWith(PASTE_END) && /[\r\n]/.test(data)) {
      this.pasted += this.input.getValue() + data.slice(PASTE_START.length, -PASTE_END.length).replace(/\r\n?/g, "\n");
      this.input.setValue("");
    } else if (matchesKey(data, "backspace") && !this.input.getValue()) this.pasted = "";
    else this.input.handleInput(data);
  }

  invalidate(): void {}
}
