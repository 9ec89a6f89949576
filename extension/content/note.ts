// This module puts the engine's note for the model at the end of a request's system prompt. The note is added after the
// request has been masked, so no rule can change it.

import type { Fields } from "./json.ts";
import { type Model, takesLaterSystemMessages } from "./model.ts";

const SECTION = "privacy_masking";

/** Returns the context with the note. The system prompt is a field or a message, depending on the caller. */
export function withNote(context: Fields, note: string, model: Model): Fields {
  const messages = context.messages as Fields[];
  const lastWithSections = messages.findLastIndex(({ role, sections }) => role === "system" && sections);
  const leading = messages[0]?.role === "system" ? 0 : -1;
  // Folded sections keep the order in which they first appear, so the note has to come with the last of them.
  const at = takesLaterSystemMessages(model) ? leading : Math.max(leading, lastWithSections);
  const host = messages[at];
  if (!host) return { ...context, systemPrompt: [context.systemPrompt, note].filter(Boolean).join("\n\n") };
  const sections = { ...(host.sections as Fields | undefined), [SECTION]: note };
  return { ...context, messages: messages.with(at, { ...host, sections }) };
}

/**
 * Masks a text that another extension has put into the payload. If it is the system prompt with something added, the
 * note is kept from `mask` and ends it again.
 */
export function maskAroundNote(text: string, note: string, mask: (text: string) => string): string {
  const paragraph = `\n\n${note}`;
  return note && text.includes(paragraph) ? mask(text.replace(paragraph, "")) + paragraph : mask(text);
}
