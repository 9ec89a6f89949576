// An extension that adds to each request whatever a test has put into the project's additions.json.

import { readFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

interface Additions {
  /** Messages for Pi's context, which come before the gate. */
  messages?: never[];
  /** Items for the lists in the provider's payload, by the list's key, which come after the gate. */
  payload?: Record<string, unknown[]>;
  /** Arguments to write, in place, into each tool call of a payload for Anthropic. */
  arguments?: object;
}

export default function adding(pi: ExtensionAPI): void {
  const additions = (): Additions => JSON.parse(readFileSync("additions.json", "utf8"));

  pi.on("context", ({ messages }) => ({ messages: [...messages, ...(additions().messages ?? [])] }));

  pi.on("before_provider_request", (event) => {
    const payload = event.payload as Record<string, unknown[]>;
    for (const [key, items] of Object.entries(additions().payload ?? {})) {
      payload[key] = [...(payload[key] ?? []), ...items];
    }
    const messages = (payload.messages ?? []) as { content?: { input?: object }[] }[];
    for (const block of messages.flatMap((message) => message.content ?? [])) {
      if (block.input) Object.assign(block.input, additions().arguments);
    }
    return payload;
  });
}
